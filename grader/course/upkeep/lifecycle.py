"""The steps of a set's life that the service takes for an instructor."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from grader.assignment import Assignment
from grader.course.database import snapshot
from grader.course.folder import Course
from grader.course.grades.changes import Change, apply_regrade, preview_regrade, proposed
from grader.course.grades.working import headline
from grader.course.models import Chore, ProblemSet, Submission
from grader.errors import UserError


@transaction.atomic
def ask_for(kind: str, name: str, by: str) -> None:
    """Once, however often the button is pressed."""
    graded = Submission.objects.filter(problem_set=name).exclude(run=None)
    if kind == Chore.Kind.SIMILAR and not graded.exists():
        raise UserError("Nothing has been graded yet, so there is nothing to compare.")
    row = ProblemSet.objects.get_or_create(name=name)[0]
    if not Chore.objects.filter(kind=kind, problem_set=row, done_at=None).exists():
        Chore.objects.create(kind=kind, problem_set=row, by=by)


def latest(kind: str, name: str) -> Chore | None:
    return Chore.objects.filter(kind=kind, problem_set=name).defer("page").order_by("id").last()


def edited_since(assignment: Assignment, time: datetime) -> bool:
    """Unlike its fingerprint, this sees the problem text and the rubrics too."""
    for folder in assignment.folder, assignment.reference:
        for path in folder.rglob("*"):
            is_own = not any(p.startswith((".", "__py")) for p in path.relative_to(folder).parts)
            if is_own and path.is_file() and path.stat().st_mtime > time.timestamp():
                return True
    return False


@dataclass(frozen=True)
class Proposal:
    changes: list[Change]
    #: How many results it would replace.
    results: int
    #: The same only for a regrade that would do the same.
    digest: str


@snapshot()
def preview(course: Course, name: str) -> Proposal:
    changes, fingerprint = preview_regrade(course, name), course.assignment(name).fingerprint
    runs = sorted(proposed(name, fingerprint).values_list("proposed", flat=True))
    shown = [(one.student.id, headline(one.before), headline(one.after)) for one in changes]
    digest = hashlib.sha256(repr((fingerprint, runs, shown)).encode()).hexdigest()
    return Proposal(changes, len(runs), digest)


@transaction.atomic
def regrade(course: Course, name: str, by: str, seen: str) -> list[Change]:
    """Applies just the preview whose digest was `seen`, or nothing."""
    if preview(course, name).digest != seen:
        raise UserError(
            "Grades have changed since you saw the preview, so nothing was applied. "
            "Read the new preview, and apply that."
        )
    return apply_regrade(course, name, by)
