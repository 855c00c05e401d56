"""Which of a team's attempts at a set counts: the latest readable one within the limits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from grader.course.policy import Policy

COUNTS = "counts"
CHOSEN = "counts, as staff chose it"
REPLACED = "replaced by a later attempt"
PASSED_OVER = "staff chose another attempt"
REPEAT = "the same files as the attempt before"
WITHDRAWN = "withdrawn by staff"
UNREADABLE = "could not be read"
ATTACHED = "shown to the marker beside the attempt that counts"
PRACTICE = "practice, as it came after publication"
UNTIMED = "recorded after publication, with no hand-in time"
TOO_LATE = "later than the limit for one set"
OUT_OF_DAYS = "more late days than were left"


class Attempt(NamedTuple):
    """A submission, with the summary of its result. Until it has one, that is all None."""

    id: int
    digest: str
    handed_in_at: datetime | None
    recorded_at: datetime
    status: str | None = None
    fingerprint: str | None = None
    scores: dict[str, float] | None = None
    flags: list[list[str]] | None = None
    is_withdrawn: bool = False

    @property
    def time(self) -> datetime:
        return self.handed_in_at or self.recorded_at


@dataclass
class Window:
    """The limits for one team and set."""

    due: datetime | None
    #: When publication closed it, unless an extension has opened it again.
    closed_at: datetime | None
    days_left: int
    #: If an extension has opened it again: from when to when it was closed.
    pause: tuple[datetime, datetime] | None = None

    def objection(self, policy: Policy, arrival: datetime | None) -> str:
        """Why work that arrives then does not count, if it does not."""
        if arrival and self.closed_at and arrival > self.closed_at:
            return PRACTICE
        if arrival and self.pause and self.pause[0] < arrival < self.pause[1]:
            return PRACTICE
        days = policy.days_late(self.due, arrival)
        if days > policy.late_days_per_set:
            return TOO_LATE
        return OUT_OF_DAYS if days > self.days_left else ""

    def may_have_missed(self, attempt: Attempt) -> bool:
        """Whether it may have been made with the published report at hand."""
        return bool(not attempt.handed_in_at and self.closed_at and attempt.time > self.closed_at)


@dataclass
class History:
    """A team's attempts in the order of their arrival, and what became of each."""

    window: Window
    fates: list[tuple[Attempt, str]] = field(default_factory=list)
    counted: Attempt | None = None
    late_days: int = 0

    def beside(self, policy: Policy) -> list[Attempt]:
        """What came with no notebook, such as a partner's PDF, unless it came on a later day."""
        return [
            one
            for one, fate in self.fates
            if fate == UNREADABLE
            if policy.days_late(self.window.due, one.handed_in_at) <= self.late_days
        ]

    @property
    def rival(self) -> Attempt | None:
        """Another attempt that, for all that is known, may be the later one."""
        if not (counted := self.counted):
            return None
        for other, fate in self.fates:
            if fate == REPLACED and other.digest != counted.digest:
                is_untimed = None in (other.handed_in_at, counted.handed_in_at)
                if other.time == counted.time or (
                    is_untimed and other.recorded_at >= counted.recorded_at
                ):
                    return other
        return None


def sift(
    attempts: Iterable[Attempt], window: Window, policy: Policy, chosen: int | None
) -> History:
    history, fates = History(window), {}
    ordered = sorted(attempts, key=lambda attempt: (attempt.time, attempt.id))
    for attempt in ordered:
        if attempt.is_withdrawn:
            fates[attempt.id] = WITHDRAWN
        elif objection := window.objection(policy, attempt.handed_in_at):
            fates[attempt.id] = objection
        elif attempt.status == "unreadable":
            fates[attempt.id] = UNREADABLE
        elif history.counted and history.counted.digest == attempt.digest:
            fates[attempt.id] = REPEAT  # so a partner's late copy of the same work costs no day
        elif history.counted and window.may_have_missed(attempt):
            fates[attempt.id] = UNTIMED
        else:
            fates[attempt.id], history.counted = REPLACED, attempt
    if choice := next((attempt for attempt in ordered if attempt.id == chosen), None):
        fates = {key: PASSED_OVER if fate == REPLACED else fate for key, fate in fates.items()}
        history.counted = choice
    if counted := history.counted:
        fates[counted.id] = CHOSEN if choice else COUNTS
        days = policy.days_late(window.due, counted.handed_in_at)
        history.late_days = min(days, policy.late_days_per_set, window.days_left)
    history.fates = [(attempt, fates[attempt.id]) for attempt in ordered]
    return history
