"""What a regrade, or an edit to the course's files, would do to the grades."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, Q, QuerySet

from grader.course.database import snapshot
from grader.course.folder import Course
from grader.course.grades.decisions import note
from grader.course.grades.gradebook import Gradebook
from grader.course.grades.standing import Standing
from grader.course.grades.working import headline, plural
from grader.course.handins.runs import check_again
from grader.course.models import Person, ProblemSet, Run, Submission
from grader.errors import UserError

#: These may come out better without any change to the set, as when a module has been installed.
WORTH_ANOTHER_TRY = ["review", "error"]


@dataclass(frozen=True)
class Change:
    student: Person
    before: Standing
    after: Standing

    @property
    def gain(self) -> float:
        old, new = (s.so_far if s.points is None else s.points for s in (self.before, self.after))
        return round(new - old, 2)


@dataclass(frozen=True)
class Regrade:
    fingerprint: str
    #: The new results that would count.
    runs: list[int]
    #: Whose points or state they would change, the greatest loss first.
    changes: list[Change]

    @property
    def gaining(self) -> int:
        return sum(one.gain > 0 for one in self.changes)

    @property
    def losing(self) -> int:
        return sum(one.gain < 0 for one in self.changes)

    @property
    def digest(self) -> str:
        """The same only for a regrade that would do the same."""
        shown = [
            (one.student.id, headline(one.before), headline(one.after)) for one in self.changes
        ]
        return hashlib.sha256(repr((self.fingerprint, self.runs, shown)).encode()).hexdigest()


def consequences(now: Course, then: Course, only: str = "") -> str:
    """In sentences, or none if nobody would notice. `only` names the one set that it can touch."""
    before, after = Gradebook(now, only), Gradebook(then, only)
    names = [name for name in before.sets if only in ("", name)]
    stopped, costlier, regraded = set[int](), set[int](), 0
    for one in _compared(before, after, before.enrolled, names):
        old, new = one.before.history, one.after.history
        if old.counted and old.counted.id != (new.counted and new.counted.id):
            stopped.add(old.counted.id)
        if new.counted and new.late_days > old.late_days:
            costlier.add(new.counted.id)
        regraded += one.before.is_closed and one.before.points != one.after.points
    counts = [
        (len(stopped), "attempt", "stop counting"),
        (len(costlier), "attempt", "cost more late days"),
        (regraded, "published grade", "change"),
    ]
    return " ".join(f"{plural(count, noun)} would {verb}." for count, noun, verb in counts if count)


def outdated(name: str, fingerprint: str, again: bool) -> QuerySet[Submission]:
    """Those that a regrade has yet to try. With `again`, also those where it met a doubt."""
    done = Q(proposed__fingerprint=fingerprint)
    if again:
        done &= ~Q(proposed__status__in=WORTH_ANOTHER_TRY)
    current = Q(run__fingerprint=fingerprint) & ~Q(run__status__in=WORTH_ANOTHER_TRY)
    return Submission.objects.filter(problem_set=name).exclude(current).exclude(done)


@snapshot()
def preview_regrade(course: Course, name: str) -> Regrade:
    fingerprint = course.assignment(name).fingerprint
    if outdated(name, fingerprint, again=False).exclude(run__fingerprint=fingerprint).exists():
        raise UserError(f"{name} has changed, or work has come in. Regrade it again.")
    book = Gradebook(course, name)
    everyone = _compared(book, book.regraded(name, fingerprint), book.students, [name])
    moved = [one for one in everyone if one.gain or one.before.state != one.after.state]
    runs = sorted(proposed(name, fingerprint).values_list("proposed", flat=True))
    return Regrade(fingerprint, runs, sorted(moved, key=lambda change: change.gain))


@transaction.atomic
def apply_regrade(course: Course, name: str, by: str, seen: str | None = None) -> Regrade:
    """If a preview's digest was `seen`, it does just that, or nothing."""
    regrade = preview_regrade(course, name)
    if seen is not None and seen != regrade.digest:
        raise UserError(
            "Grades have changed since you saw the preview, so nothing was applied. "
            "Read the new preview, and apply that."
        )
    fingerprint = regrade.fingerprint
    runs = Run.objects.filter(submission__problem_set=name, fingerprint=fingerprint)
    if (points := runs.values_list("points", flat=True).last()) is not None:
        ProblemSet.objects.filter(name=name).update(fingerprint=fingerprint, points=points)
    if count := proposed(name, fingerprint).update(run=F("proposed"), proposed=None):
        # All of them, or a receipt's renewal would tell of a hidden result.
        check_again(Submission.objects.filter(problem_set=name))
        note(f"regraded {count} with version {fingerprint[:12]}", by, problem_set_id=name)
    return regrade


def proposed(name: str, fingerprint: str) -> QuerySet[Submission]:
    return Submission.objects.filter(problem_set=name, proposed__fingerprint=fingerprint)


def _compared(
    before: Gradebook, after: Gradebook, students: list[Person], names: Iterable[str]
) -> list[Change]:
    return [Change(s, before.standing(s, n), after.standing(s, n)) for n in names for s in students]
