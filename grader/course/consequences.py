"""What an edit to the course's files would do to work that is in."""

from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.working import plural


def consequences(now: Course, then: Course, only: str = "") -> str:
    """In sentences, or none if nobody would notice. `only` names the one set that it can touch."""
    before, after = Gradebook(now, only), Gradebook(then, only)
    stopped, costlier, regraded = set[int](), set[int](), 0
    for name in [one for one in before.sets if only in ("", one)]:
        for student in before.enrolled:
            old, new = before.standing(student, name), after.standing(student, name)
            if old.history.counted and old.history.counted != new.history.counted:
                stopped.add(old.history.counted.id)
            if new.history.counted and new.history.late_days > old.history.late_days:
                costlier.add(new.history.counted.id)
            regraded += old.is_closed and old.points != new.points
    counts = [
        (len(stopped), "attempt", "stop counting"),
        (len(costlier), "attempt", "cost more late days"),
        (regraded, "published grade", "change"),
    ]
    return " ".join(f"{plural(count, noun)} would {verb}." for count, noun, verb in counts if count)
