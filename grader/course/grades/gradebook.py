"""Reads the database in a fixed number of queries, and applies the course's policy to it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from math import ceil, fsum
from typing import Any

import msgspec
from django.db import connection
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from grader.course.database import snapshot
from grader.course.folder import Course
from grader.course.grades.attempts import Attempt, AttemptHistory, Window, build_history
from grader.course.grades.standing import CurrentDecision, Scheme, Standing, State, rounded
from grader.course.models import Decision, Person, ProblemSet, Release, Run, Submission
from grader.errors import UserError
from grader.submission import Flag

SUBJECT = ["kind", "problem_set", "person", "submission", "exercise"]
#: Decisions of these kinds bear on the late days that are left for later sets.
TIMING = ["extension", "excuse", "choice"]


@dataclass(frozen=True)
class Total:
    """Over the published sets that were not excused. `points` is None while one is unsettled."""

    points: float | None
    out_of: float
    unsettled: list[str]

    @property
    def share(self) -> float:
        return round((self.points or 0) / self.out_of, 9) if self.out_of else 0


@dataclass(frozen=True)
class Bonus:
    class_size: int
    places: int
    #: The least share of the points that earns it.
    cut: float
    #: The sets that keep it provisional, by the reason.
    awaited: dict[str, list[str]]

    @property
    def is_final(self) -> bool:
        return not self.awaited

    def is_earned(self, total: Total) -> bool:
        return self.places > 0 and total.share >= self.cut and total.share > 0


class Gradebook:
    """A snapshot. To load less, name the only set or the only team that will be asked about."""

    @snapshot()
    def __init__(self, course: Course, only: str = "", team: int | None = None) -> None:
        self.course, self.policy, self._now = course, course.policy, timezone.now()
        recorded = {one.name: one for one in ProblemSet.objects.raw(*_begun(connection.vendor))}
        if gone := [name for name in recorded if name not in course.names]:
            raise UserError(
                f"The gradebook has records of {gone[0]}, but assignments/{gone[0]} is gone. "
                "Put that folder back, under that name."
            )
        self.sets = {name: recorded[name] for name in course.names if name in recorded}
        self.published = {name: at for name, row in self.sets.items() if (at := row.published_at)}
        people = Person.objects.filter(role="student").order_by("name", "id")
        submissions = Submission.objects.exclude(team=None)
        decisions = Decision.objects.exclude(kind="event").order_by("id")
        if team:
            people, submissions = people.filter(team=team), submissions.filter(team=team)
            decisions = decisions.filter(Q(person__team=team) | Q(submission__team=team))
        if only:
            submissions = submissions.filter(self._bearing_on(only))
            decisions = decisions.filter(Q(problem_set=only) | Q(kind__in=TIMING))
        self.students = list(people)
        self.members: dict[int | None, list[Person]] = defaultdict(list)
        for student in self.students:
            self.members[student.team_id].append(student)
        self._attempts = _attempts(submissions)
        self._decisions = _decisions(decisions)
        self._extensions: dict[tuple[object, object], list[Decision]] = defaultdict(list)
        for one in decisions.filter(kind="extension"):
            self._extensions[one.problem_set_id, one.person_id].append(one)
        self._histories: dict[tuple[int | None, datetime | None, str], AttemptHistory] = {}
        self._spent: dict[tuple[int, str], int] = {}
        self._schemes: dict[str, Scheme] = {}

    @property
    def enrolled(self) -> list[Person]:
        return [student for student in self.students if not student.left_at]

    def standing(self, student: Person, name: str) -> Standing:
        history = self.history(student, name)
        window, attempt = history.window, history.counted and history.counted.id
        last = window.due and self.policy.end(window.due, self.policy.late_days_per_set)
        return Standing(
            self.scheme(name),
            history,
            lambda kind, exercise: self._decisions.get((kind, name, None, attempt, exercise)),
            self.personal("excuse", student, name),
            self.personal("override", student, name),
            is_closed=name in self.published
            and bool(window.closed_at or (last and last < self._now)),
        )

    def states(self, name: str) -> Counter[State]:
        return Counter(self.standing(student, name).state for student in self.enrolled)

    def counted(self, name: str) -> Iterator[tuple[Attempt, list[Person], Standing]]:
        """Each attempt that counts, once, with the enrolled students whom it counts for."""
        for members in self.members.values():
            if enrolled := [member for member in members if not member.left_at]:
                standing = self.standing(enrolled[0], name)
                if standing.history.counted:
                    yield standing.history.counted, enrolled, standing

    def history(self, student: Person, name: str) -> AttemptHistory:
        # What a partner hands in after somebody has left is not theirs.
        until = student.left_at if len(self.members[student.team_id]) > 1 else None
        if (key := (student.team_id, until, name)) not in self._histories:
            attempts = self._attempts.get(student.team_id, {}).get(name, [])
            own = [attempt for attempt in attempts if not until or attempt.time <= until]
            choices: dict[datetime, int] = {}
            for place, attempt in enumerate(own):
                if choice := self._decisions.get(("choice", name, None, attempt.id, "")):
                    own[place] = attempt._replace(is_withdrawn=not choice.value)
                    choices |= {choice.at: attempt.id} if choice.value else {}
            chosen = choices[max(choices)] if choices else None
            self._histories[key] = build_history(
                own, self._window(student, name), self.policy, chosen
            )
        return self._histories[key]

    def last_window(self, name: str) -> datetime | None:
        """When the last late day or extension ends, if that is to come and the set unpublished."""
        dues = {self.history(student, name).window.due for student in self.enrolled}
        dues.add(self.policy.schedule(name).due)
        ends = [self.policy.end(due, self.policy.late_days_per_set) for due in dues if due]
        is_open = name not in self.published
        return max((end for end in ends if is_open and end > self._now), default=None)

    def days_left(self, student: Person, before: str = "") -> int:
        """After all sets, or after those that are due before the one named."""
        left, own = self.policy.late_days, self._attempts.get(student.team_id, ())
        for name in self.course.names:
            if name == before:
                break
            if name in own:
                left -= self._days_spent(student, name)
        return left

    def _days_spent(self, student: Person, name: str) -> int:
        if (key := (student.id, name)) not in self._spent:
            is_returned = self.personal("excuse", student, name) and all(
                one.left_at or self.personal("excuse", one, name)
                for one in self.members[student.team_id]
            )
            self._spent[key] = 0 if is_returned else self.history(student, name).late_days
        return self._spent[key]

    def personal(self, kind: str, student: Person, name: str) -> CurrentDecision | None:
        return self._decisions.get((kind, name, student.id, None, ""))

    def has_changed(self, name: str) -> bool:
        """Whether the set's files are no longer those of the version that counts."""
        return self.scheme(name).fingerprint not in ("", self.course.assignment(name).fingerprint)

    def scheme(self, name: str) -> Scheme:
        if name not in self._schemes:
            assignment, row = self.course.assignment(name), self.sets.get(name, ProblemSet())
            rubrics = {one: assignment.exercises[one].rubric for one in assignment.written}
            self._schemes[name] = Scheme(row.fingerprint, dict(row.points), rubrics)
        return self._schemes[name]

    def regraded(self, name: str, fingerprint: str) -> "Gradebook":
        """That set alone, as it would be with the results that are proposed for that version."""
        after, work = copy(self), Submission.objects.filter(problem_set=name)
        runs = Run.objects.filter(submission__problem_set=name, fingerprint=fingerprint)
        if not (last := runs.aggregate(last=Max("id"))["last"]):
            return after
        points = Run.objects.values_list("points", flat=True).get(pk=last)
        proposed = _attempts(work.filter(proposed__fingerprint=fingerprint), "proposed")
        new = {one.id: one for own in proposed.values() for one in own[name]}
        after._attempts = {
            team: own | {name: [new.get(one.id, one) for one in own.get(name, ())]}
            for team, own in self._attempts.items()
        }
        after._schemes = {name: Scheme(fingerprint, dict(points), self.scheme(name).rubrics)}
        after._histories = {}
        after._spent = {key: days for key, days in self._spent.items() if key[1] != name}
        return after

    @cached_property
    def standings(self) -> dict[int, dict[str, Standing]]:
        """By student's id and set."""
        return {s.id: {name: self.standing(s, name) for name in self.sets} for s in self.students}

    def total(self, student: Person) -> Total:
        counting = {
            name: standing
            for name, standing in self.standings[student.id].items()
            if name in self.published and not standing.excuse
        }
        unsettled = [name for name, standing in counting.items() if standing.points is None]
        points = rounded(fsum(standing.points or 0 for standing in counting.values()))
        out_of = rounded(fsum(standing.scheme.out_of for standing in counting.values()))
        return Total(None if unsettled else points, out_of, unsettled)

    @cached_property
    def bonus(self) -> Bonus:
        totals = [self.total(student) for student in self.enrolled]
        shares = sorted((total.share for total in totals), reverse=True)
        places = ceil(round(self.policy.bonus_share * len(totals), 9))
        graded = [name for name, row in self.sets.items() if row.fingerprint]
        planned = {*graded, *(self.policy.sets or self.course.names)}
        causes = {
            "Not published": planned - self.published.keys(),
            "Not final for everybody": {name for total in totals for name in total.unsettled},
            "With work of no known student": set(unmatched().values_list("problem_set", flat=True)),
        }
        awaited = {cause: sorted(names) for cause, names in causes.items() if names}
        return Bonus(len(totals), places, shares[places - 1] if places else 1, awaited)

    def _window(self, student: Person, name: str) -> Window:
        """A team hands in together, so one member's extension serves all."""
        due, closed_at = self.policy.schedule(name).due, self.published.get(name)
        days_left, given, held = self.days_left(student, before=name), [], []
        for member in self.members[student.team_id]:
            if extension := self.personal("extension", member, name):
                due = max(filter(None, [due, datetime.fromisoformat(extension.value)]))
                given += self._extensions[name, member.id]
                held += in_force(self._extensions[name, member.id])
        if closed_at and any(one.value and one.at > closed_at for one in held):
            times = (one.at for one in given if one.value and not one.is_undoing)
            reopened_at = min(at for at in times if at > closed_at)
            return Window(due, None, days_left, pause=(closed_at, reopened_at))
        return Window(due, closed_at, days_left)

    def _bearing_on(self, name: str) -> Q:
        """Its own submissions, and those of teams that may have spent days on an earlier set."""
        wanted = Q(problem_set=name)
        for earlier in self.course.names[: self.course.names.index(name)]:
            if due := self.policy.schedule(earlier).due:
                late = Submission.objects.filter(problem_set=earlier, handed_in_at__gt=due)
                wanted |= Q(problem_set=earlier, team__in=late.values("team"))
        return wanted


def in_force(decisions: Iterable[Decision]) -> list[Decision]:
    """Of those on one subject, the oldest first: the ones not taken back. The last one holds."""
    stack: list[Decision] = []
    for one in decisions:
        if one.is_undoing:
            stack.pop()
        else:
            stack.append(one)
    return stack


def withdrawals() -> QuerySet[Decision]:
    """Those that hold."""
    choices = Decision.objects.filter(kind="choice")
    later = choices.filter(submission=OuterRef("submission"), id__gt=OuterRef("id"))
    return choices.filter(~Exists(later), value=False)


def unmatched() -> QuerySet[Submission]:
    """Those of no known student, unless staff have withdrawn them."""
    return not_withdrawn().filter(team=None)


def not_withdrawn() -> QuerySet[Submission]:
    return Submission.objects.filter(~Exists(withdrawals().filter(submission=OuterRef("pk"))))


@cache
def _begun(vendor: str) -> tuple[str, Any]:
    """A set that has only been verified, or whose work is all withdrawn, is not the gradebook's.

    This gives the SQL, as building it for each gradebook would take a seventh of the server's time.
    """
    signs = not_withdrawn(), Release.objects.all(), Decision.objects.exclude(person=None)
    any_sign = [Exists(rows.filter(problem_set=OuterRef("pk"))) for rows in signs]
    begun = ProblemSet.objects.filter(Q(~Q(published_at=None), *any_sign, _connector=Q.OR))
    return begun.query.sql_with_params()


def _attempts(
    submissions: QuerySet[Submission], run: str = "run"
) -> dict[int | None, dict[str, list[Attempt]]]:
    """By team and set."""
    texts = _as_text("handed_in_at", "recorded_at", f"{run}__scores", f"{run}__flags")
    plain = "id", "digest", "can_borrow_time", f"{run}__status", f"{run}__fingerprint"
    rows = submissions.values_list("team", "problem_set", *plain, *texts)
    found: dict[int | None, dict[str, list[Attempt]]] = defaultdict(dict)
    instant, decode = cache(_instant), msgspec.json.decode
    flags_of = cache(msgspec.json.Decoder(list[Flag]).decode)
    for team, name, number, digest, borrows, status, version, came, recorded, scores, flags in rows:
        summary = status, version, scores and decode(scores), flags and flags_of(flags), borrows
        attempt = Attempt(number, digest, came and instant(came), instant(recorded), *summary)
        found[team].setdefault(name, []).append(attempt)
    return found


def _decisions(decisions: QuerySet[Decision]) -> dict[tuple[Any, ...], CurrentDecision]:
    """A class's thousands of marks have few different values, so each of those is read once."""
    texts, size = _as_text("value", "at"), len(SUBJECT)
    rows = decisions.values_list(*SUBJECT, "reason", "by", *texts, "id", "is_undoing")
    stacks: dict[tuple[Any, ...], list[tuple[Any, ...]]] = defaultdict(list)
    latest, value_of = {}, cache(msgspec.json.decode)
    for row in rows:  # as `in_force` does, which would need a model for each row
        subject = row[:size]
        latest[subject], is_undoing = row[-2:]
        if is_undoing:
            stacks[subject].pop()
        else:
            stacks[subject].append(row[size:-2])
    return {
        subject: CurrentDecision(latest[subject], value_of(text), reason, by, _instant(at))
        for subject, stack in stacks.items()
        for reason, by, text, at in stack[-1:]
        if text is not None
    }


def _as_text(*columns: str) -> list[Cast]:
    """Django's own conversion of times and JSON would take a third of a page's time."""
    return [Cast(column, TextField()) for column in columns]


def _instant(text: str) -> datetime:
    """PostgreSQL gives the offset, and SQLite means UTC."""
    return datetime.fromisoformat(text if "+" in text else f"{text}Z")
