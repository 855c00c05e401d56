"""The class as a whole."""

from collections import defaultdict
from dataclasses import astuple

from django.contrib import messages
from django.core import signing
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from grader.course import enrolling, exports
from grader.course.gradebook import Gradebook, unmatched
from grader.course.models import Person
from grader.course.roster import DETAILS, find_student, form_team, update_roster
from grader.course.working import plural
from grader.errors import UserError
from grader.intake.names import folded
from grader.lms.roster import Enrolment, read_roster
from grader.lms.tables import MOST_BYTES
from grader.web.access import Request, Role, for_instructors, for_staff
from grader.web.forms import by, keeps_typing, kept, page_of
from grader.web.responses import download

#: The file's rows travel with the preview's form, so that nothing is kept unless it is applied.
SALT = "roster"


@for_staff
def students(request: Request) -> HttpResponse:
    fields = "id", "team", "left_at", "password", *DETAILS
    everyone = Person.objects.filter(role=Role.STUDENT).order_by("name", "id").values(*fields)
    words, teams = folded(request.GET.get("q", "")).split()[:20], defaultdict(list)
    found = []
    for one in everyone:
        teams[one["team"]].append(one)
        details = folded(" ".join(one[key] for key in DETAILS)) if words else ""
        if all(word in details for word in words):
            found.append(one)
    enrolled = [one for one in everyone if not one["left_at"]]
    shown = {
        "page": page_of(request, found),
        "teams": teams,
        "enrolled": len(enrolled),
        "to_invite": sum(not one["password"] for one in enrolled),
        "unmatched": unmatched().count(),
    }
    return render(request, "teaching/students.html", shown)


@for_instructors
def change(request: Request) -> HttpResponse:
    """The forms, or what a file that was sent from them would change."""
    if request.method != "POST":
        shown = {"typed": kept(request), "labels": enrolling.LABELS}
        return render(request, "teaching/change.html", shown)
    if not (file := request.FILES.get("file")):
        raise UserError("Choose a CSV or xlsx file.")
    rows = read_roster(file.name or "The file", file.read(MOST_BYTES + 1))
    preview = {
        "file": file.name,
        "listed": len(rows),
        "changes": enrolling.preview(rows, request.course.policy),
        "rows": signing.dumps([astuple(row) for row in rows], salt=SALT, compress=True),
    }
    return render(request, "teaching/preview.html", preview)


@for_instructors
@require_POST
def apply(request: Request) -> HttpResponse:
    try:
        rows = [Enrolment(*row) for row in signing.loads(request.POST.get("rows", ""), salt=SALT)]
    except signing.BadSignature:
        raise UserError("The preview did not arrive whole. Choose the file again.") from None
    drop = "drop" in request.POST
    changes = update_roster(rows, request.course.policy, by(request), drop)
    done = f"{len(changes.added)} added, {len(changes.changed)} changed"
    done += f", {plural(len(changes.teams), 'new team')}, {len(changes.absent) * drop} left"
    messages.success(request, f"The roster is updated: {done}.")
    return redirect("roster")


@for_instructors
@require_POST
@keeps_typing
def add(request: Request) -> HttpResponse:
    student = enrolling.enrol(request.POST.dict(), by(request))
    messages.success(request, f"{student.name} is on the roster. Invite them next.")
    return redirect("student", student.id)


@for_instructors
@require_POST
@keeps_typing
def team(request: Request) -> HttpResponse:
    lines = dict.fromkeys(filter(None, map(str.strip, request.POST.get("members", "").split("\n"))))
    if len(lines) > (most := request.course.policy.team_size):
        raise UserError(f"A team can have {plural(most, 'member')} in this course.")
    if len(members := list(dict.fromkeys(map(find_student, lines)))) < 2:
        raise UserError("Name every member of the team, each on a line of their own.")
    is_new = form_team(members, request.course.policy, by(request), "force" in request.POST)
    names = " and ".join(member.name for member in members)
    messages.success(request, f"{names} are a team{'' if is_new else ' already'}.")
    return redirect("roster")


@for_instructors
def export(request: Request) -> HttpResponseBase:
    is_xlsx = request.GET.get("kind") == "xlsx"
    made = exports.semester(Gradebook(request.course), "xlsx" if is_xlsx else "csv")
    return download(*made.files.popitem())
