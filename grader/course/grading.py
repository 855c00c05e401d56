"""Grades what the gradebook holds: first what is left, and all again when the tests change."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from grader.course.decisions import note
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.models import File, Person, ProblemSet, Run, Submission
from grader.course.runs import columns
from grader.course.standing import Standing
from grader.errors import UserError
from grader.intake import Source
from grader.intake.files import in_memory
from grader.result import Result
from grader.submission import Flag

if TYPE_CHECKING:
    from grader.judge import Judge

#: These may come out better without any change to the set, as when a module has been installed.
WORTH_ANOTHER_TRY = ["review", "error"]


def ungraded(name: str) -> QuerySet[Submission]:
    return Submission.objects.filter(Q(run=None) | Q(run__status="error"), problem_set=name)


def outdated(name: str, fingerprint: str, again: bool) -> QuerySet[Submission]:
    """Those that a regrade has yet to try. With `again`, also those where it met a doubt."""
    done = Q(proposed__fingerprint=fingerprint)
    if again:
        done &= ~Q(proposed__status__in=WORTH_ANOTHER_TRY)
    current = Q(run__fingerprint=fingerprint) & ~Q(run__status__in=WORTH_ANOTHER_TRY)
    return Submission.objects.filter(problem_set=name).exclude(current).exclude(done)


def source_of(submission: Submission) -> Source:
    """Named by its number."""
    stored = File.objects.filter(submission=submission).order_by("id")
    files = [in_memory(path, bytes(body)) for path, body in stored.values_list("path", "content")]
    flags = tuple(Flag(*flag) for flag in submission.flags)
    return Source(str(submission.id), tuple(files), flags=flags)


def grade_all(
    judge: "Judge",
    submissions: Sequence[Submission],
    workers: int | str,
    is_regrade: bool = False,
    also: Callable[[Result], object] = lambda _: None,
) -> Iterator[int]:
    """Gives each one's number once its result is safe. Workers `also` do that with each result."""
    from grader.batch.jobs import grade_each  # most callers need no pytest, which is slow to import

    def finish(result: Result) -> tuple[int, dict[str, Any]]:
        also(result)
        return int(result.submission), columns(result, judge.max_scores)

    if not submissions:
        return
    judge.prove()
    by_number = {one.id: one for one in submissions}
    for number, run in grade_each(judge, map(source_of, submissions), finish, workers):
        keep(by_number[number], run, is_regrade)
        yield number


@transaction.atomic
def keep(submission: Submission, fields: dict[str, Any], is_regrade: bool = False) -> None:
    """A first result counts at once. A regrade's waits to be applied."""
    row = Submission.objects.filter(pk=submission.id)
    if not (locked := row.select_for_update().values_list("run")[:1]):
        return  # its owner has been erased meanwhile
    if not is_regrade and locked[0][0] != submission.run_id:
        return  # another process was quicker
    run = Run.objects.create(submission=submission, **fields)
    row.update(**{"proposed" if is_regrade else "run": run})
    if not is_regrade:
        unused = ProblemSet.objects.filter(name=submission.problem_set_id, fingerprint="")
        unused.update(fingerprint=run.fingerprint, points=run.points)


@transaction.atomic
def keep_preview(number: int, fields: dict[str, Any]) -> None:
    row = Submission.objects.filter(pk=number, preview=None)
    if row.select_for_update().values_list("id")[:1]:
        row.update(preview=Run.objects.create(submission_id=number, **fields))


@dataclass(frozen=True)
class Change:
    student: Person
    before: Standing
    after: Standing

    @property
    def gain(self) -> float:
        return round(_points(self.after) - _points(self.before), 2)


@transaction.atomic
def regrade(course: Course, name: str, by: str, apply: bool) -> list[Change]:
    moved, fingerprint = changes(course, name), course.assignment(name).fingerprint
    runs = Run.objects.filter(submission__problem_set=name, fingerprint=fingerprint)
    if apply and (points := runs.values_list("points", flat=True).last()) is not None:
        ProblemSet.objects.filter(name=name).update(fingerprint=fingerprint, points=points)
        if count := proposed(name, fingerprint).update(run=F("proposed"), proposed=None):
            note(f"regraded {count} with version {fingerprint[:12]}", by, problem_set_id=name)
    return moved


def proposed(name: str, fingerprint: str) -> QuerySet[Submission]:
    return Submission.objects.filter(problem_set=name, proposed__fingerprint=fingerprint)


def changes(course: Course, name: str) -> list[Change]:
    """Whose points or state the proposed results would change, the greatest loss first."""
    fingerprint = course.assignment(name).fingerprint
    if outdated(name, fingerprint, again=False).exclude(run__fingerprint=fingerprint).exists():
        raise UserError(f"{name} has changed, or work has come in. Regrade it again.")
    book = Gradebook(course, name)
    before = [(student, book.standing(student, name)) for student in book.students]
    after = book.regraded(name, fingerprint)
    everyone = [Change(who, old, after.standing(who, name)) for who, old in before]
    moved = [one for one in everyone if one.gain or one.before.state != one.after.state]
    return sorted(moved, key=lambda change: change.gain)


def _points(standing: Standing) -> float:
    return standing.so_far if standing.points is None else standing.points
