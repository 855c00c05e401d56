"""Where one student stands in one set: the points, or why there are none yet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from math import fsum
from typing import Any, NamedTuple

from grader.course.grades.attempts import OUT_OF_DAYS, TOO_LATE, UNREADABLE, Attempt, History
from grader.result import Part

#: The points for each step.
Rubric = Mapping[str, float]
#: Each state, and what it means.
STATES = {
    "final": "everything is graded and marked",
    "excused": "the set is left out of the total",
    "pending": "grading or marking is still to be done",
    "review": "a person must look before the score is final",
    "error": "the grader failed, which is not the student's fault",
    "unreadable": "nothing that was handed in could be read",
    "late": "the work is kept, but came too late to count",
    "missing": "nothing was handed in",
    "open": "nothing has been handed in yet",
}
RIVAL = "It is not known whether attempt #{} came before or after this one."
LATER_ORIGINAL = (
    "It has no hand-in time. If it is a copy of #{}, it is later than it counts as, "
    "and must be graded again with that time."
)
AFTER_PUBLICATION = "It has no hand-in time, and was recorded after the results were published."
#: Accepting these does not settle them.
TOO_HIGH = "An override gives more points than there now are. Override again, or undo it."
OVERTAKEN = "Work came in after the points were overridden. Override again, or undo it."


class Ruling(NamedTuple):
    """The decision that holds on some subject."""

    #: Of the latest on that subject, which may be an undoing that put this one back.
    id: int
    value: Any
    reason: str
    by: str
    at: datetime


class Scheme:
    """What a set's exercises are worth, in the version whose results count."""

    def __init__(
        self, fingerprint: str, automatic: Mapping[str, float], rubrics: Mapping[str, Rubric]
    ) -> None:
        self.fingerprint, self.automatic, self.rubrics = fingerprint, automatic, rubrics
        #: Tests and rubric together, for each exercise that is worth anything.
        self.worth = {
            name: points
            for name in {**automatic, **rubrics}
            if (points := automatic.get(name, 0) + fsum(rubrics.get(name, {}).values()))
        }
        self.out_of = rounded(fsum(self.worth.values()))
        self._marks: dict[object, float | None] = {}

    def points_for(self, exercise: str, mark: Sequence[tuple[str, bool]]) -> float | None:
        if (key := (exercise, *map(tuple, mark))) not in self._marks:
            rubric = self.rubrics[exercise]
            given = steps_given(mark, list(rubric))
            self._marks[key] = None if given is None else fsum(compress(rubric.values(), given))
        return self._marks[key]


@dataclass
class Standing:
    scheme: Scheme
    history: History
    #: Finds what was decided about the attempt that counts, by kind and exercise.
    ruling: Callable[[str, str], Ruling | None]
    excuse: Ruling | None
    override: Ruling | None
    is_closed: bool

    def __post_init__(self) -> None:
        self.doubts: list[str] = []
        #: By exercise; None while it waits for a mark.
        self.earned: dict[str, float | None] = {}
        self.state = self._assess()
        #: None unless nothing is left to be done. Missing work earns 0 once the set is closed.
        self.points: float | None = None
        if self.excuse:
            self.state = "excused"
        elif outdated := self._outdated_override():
            self.state, self.doubts = "review", [outdated]
        elif self.override:
            self.state, self.points = "final", self.override.value
        elif self.state == "final":
            self.points = self.so_far
        elif self.state in ("late", "missing") and self.is_closed:
            self.points = 0

    @property
    def so_far(self) -> float:
        return rounded(fsum(filter(None, self.earned.values())))

    @property
    def is_stale(self) -> bool:
        """Whether it was graded by another version of the set than the one that counts."""
        counted = self.history.counted
        return bool(counted and counted.fingerprint not in (None, self.scheme.fingerprint))

    @property
    def is_untimed(self) -> bool:
        """Whether it may be later than it counts as, because nobody knows when it came."""
        counted = self.history.counted
        return bool(counted and not counted.handed_in_at and self.history.window.due)

    @property
    def parts(self) -> list[Part]:
        parts = []
        for name, points in self.earned.items():
            mark, override = self.ruling("mark", name), self.ruling("override", name)
            rubric = self.scheme.rubrics.get(name, {})
            given = steps_given(mark.value, list(rubric)) if mark else None
            steps = [(*step, one) for step, one in zip(rubric.items(), given or (), strict=False)]
            comment, reason = mark.reason if mark else "", override.reason if override else ""
            parts.append(Part(name, points, self.scheme.worth[name], steps, comment, reason))
        return parts

    def _outdated_override(self) -> str:
        override, counted, worth = self.override, self.history.counted, self.scheme.worth
        if not override:
            is_too_high = any((got or 0) > worth[name] + 1e-4 for name, got in self.earned.items())
            return TOO_HIGH * is_too_high
        if counted and counted.recorded_at > override.at:
            return OVERTAKEN
        return TOO_HIGH if override.value > self.scheme.out_of + 1e-4 else ""

    def _assess(self) -> str:
        if not (counted := self.history.counted):
            fates = {fate for _, fate in self.history.fates}
            if UNREADABLE in fates:
                return "unreadable"
            if fates & {TOO_LATE, OUT_OF_DAYS}:
                return "late"
            return "missing" if self.is_closed else "open"
        if counted.status in ("error", "unreadable"):
            return counted.status
        if counted.status is None or self.is_stale:
            return "pending"
        self.earned = {name: self._earned(counted, name) for name in self.scheme.worth}
        doubts = [reason for reason, _ in counted.flags or ()]
        if len(self.history.fates) > 1 and (rival := self.history.rival):
            doubts.append(RIVAL.format(rival.id))
        if later := self.history.later_original:
            doubts.append(LATER_ORIGINAL.format(later.id))
        if self.history.window.may_have_missed(counted) and not self.ruling("choice", ""):
            doubts.append(AFTER_PUBLICATION)
        accepted = self.ruling("acceptance", "") if doubts else None
        self.doubts = [doubt for doubt in doubts if not (accepted and doubt in accepted.value)]
        return "review" if self.doubts else "pending" if None in self.earned.values() else "final"

    def _earned(self, counted: Attempt, name: str) -> float | None:
        if override := self.ruling("override", name):
            return float(override.value)
        automatic = (counted.scores or {}).get(name, 0)
        if name not in self.scheme.rubrics:
            return automatic
        mark = self.ruling("mark", name)
        marked = self.scheme.points_for(name, mark.value) if mark else None
        return None if marked is None else automatic + marked


def steps_given(mark: Sequence[tuple[str, bool]], steps: Sequence[str]) -> list[bool] | None:
    """A mark, read against today's rubric. None if that has a step which the marker never saw.

    Steps can be moved, removed or given other points, and one can be reworded in its place.

    >>> steps_given([("a", True), ("b", False)], ["A", "b"]), steps_given([("a", True)], ["a", "b"])
    ([True, False], None)
    """
    known = dict(mark)
    if len(mark) == len(steps):
        places = zip(steps, mark, strict=True)
        known = {step: given for step, (old, given) in places if old not in steps} | known
    return [known[step] for step in steps] if all(step in known for step in steps) else None


def rounded(points: float) -> float:
    """Grades are exported, added and compared as they are shown."""
    return round(points + 1e-9, 2)
