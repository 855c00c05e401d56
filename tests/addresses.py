"""Every address of the service, and who may open it. A new one must be entered here."""

import re

ANYONE = {"anonymous", "owner", "classmate", "ta", "instructor"}
SIGNED_IN, STUDENTS, STAFF = ANYONE - {"anonymous"}, {"owner", "classmate"}, {"ta", "instructor"}
_GROUPS = [
    (ANYONE, "health sign-in sign-out forgotten join lti-login lti-launch lti-keys"),
    (SIGNED_IN, "home account"),
    (STUDENTS, "own-sets own-set own-notebook own-upload own-regrade own-team own-team-join"),
    (STUDENTS, "own-token api-sets api-set api-upload own-solutions"),
    ({"owner"}, "own-attempt own-files own-report api-attempt"),
    (STAFF, "staff_sets staff_set import_download grading_progress review_queue next_review"),
    (STAFF, "similar compare similar_pairs marking share_out next_answer mark_answer"),
    (STAFF, "staff_requests staff_request staff_submission assign_submission staff_report"),
    (STAFF, "staff_file staff_attachment tutorial roster student"),
    (STAFF, "withdraw_submission mark_question mark_code"),
    ({"instructor"}, "manage manage-start manage-schedule manage-regrade manage-apply"),
    ({"instructor"}, "manage-publish manage-export roster-change roster-import roster-add"),
    ({"instructor"}, "roster-team roster-export student-correct student-extend student-excuse"),
    ({"instructor"}, "student-split student-undo student-export student-erase view-as invite"),
    ({"instructor"}, "staff-team staff-add staff-change student-points"),
    ({"instructor"}, "lms lms-register lms-link lms-unlink lms-sync lms-retry lms-grades"),
    ({"instructor"}, "lms-forget"),
]
ALLOWED = {name: roles for roles, names in _GROUPS for name in names.split()}


def addresses(name, exercise, **numbers):
    """By the view's name. `numbers` are the ids of an `attempt`, a `student` and a `request`."""
    from grader.web.urls import urlpatterns

    made = {}
    for pattern in urlpatterns:
        route = str(pattern.pattern)
        kind = next((k for k in ("student", "request") if f"{k}s/<int" in route), "attempt")
        parts = {"name": name, "exercise": exercise, "number": numbers[kind], "index": 0}
        filled = re.sub(r"<(?:\w+:)?(\w+)>", lambda m, p=parts: str(p.get(m[1], "x")), route)
        made[pattern.name] = f"/{filled}"
    assert len(made) == len(urlpatterns), "every address needs a name of its own"
    return made
