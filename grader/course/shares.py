"""Who is to mark which answers, and which one each marker is led to next."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from grader.course import answers
from grader.course.answers import Answer
from grader.course.gradebook import Gradebook
from grader.course.models import Person, ProblemSet, Share
from grader.errors import UserError

#: After so long, somebody who has an answer open is taken to have walked away.
HOLD_SECONDS = 15 * 60

# What each marker has open, and since when. It only steers, so it need not outlive the process.
_open: dict[tuple[Path, int], tuple[int, str, float]] = {}
_choosing = threading.RLock()


@dataclass(frozen=True)
class Progress:
    marked: int
    total: int

    @classmethod
    def of(cls, pile: Sequence[Answer]) -> "Progress":
        return cls(sum(answer.is_marked for answer in pile), len(pile))

    @property
    def left(self) -> int:
        return self.total - self.marked


def markers() -> list[Person]:
    return list(Person.objects.filter(left_at=None).exclude(role="student").order_by("name"))


def groups(book: Gradebook) -> list[str]:
    """Moodle lists teams among the groups, and they are no use for sharing out."""
    return sorted({group for one in book.enrolled for group in _groups(one) - {one.team_name}})


def of_set(name: str) -> list[Share]:
    current = Share.objects.filter(problem_set=name, marker__in=markers())
    return list(current.select_related("marker").order_by("marker__name", "id"))


def share_out(book: Gradebook, name: str, marker: str, exercise: str, group: str) -> None:
    if not (person := next((one for one in markers() if str(one.id) == marker), None)):
        raise UserError("Choose a marker from the course's staff.")
    if exercise not in ("", *answers.questions(book, name)) or group not in ("", *groups(book)):
        raise UserError("That question or group is no longer in the course. Choose another.")
    row, _ = ProblemSet.objects.get_or_create(name=name)
    Share.objects.get_or_create(problem_set=row, marker=person, exercise=exercise, group=group)


def progress(share: Share, by_question: Mapping[str, Sequence[Answer]]) -> Progress:
    return Progress.of([one for pile in by_question.values() for one in _covered(pile, [share])])


def pile(given: Sequence[Answer], shares: Sequence[Share], marker: Person) -> list[Answer]:
    """A marker's own share of the answers. For one who has no share, those that are nobody's."""
    if own := [share for share in shares if share.marker_id == marker.id]:
        return _covered(given, own)
    taken = {answer.attempt for answer in _covered(given, shares)}
    return [answer for answer in given if answer.attempt not in taken]


class Marker:
    """Goes round a pile, in an order that gives no name away: an LMS's is the alphabet's."""

    def __init__(self, root: Path, person: Person, pile: Sequence[Answer]) -> None:
        self._key, self._pile = (root, person.id), pile

    def open(self, answer: Answer) -> None:
        with _choosing:
            _open[self._key] = answer.attempt, answer.exercise, time.monotonic()

    def is_open_elsewhere(self, answer: Answer) -> bool:
        return (answer.attempt, answer.exercise) in self._open_elsewhere()

    def next_unmarked(self, attempt: int | None) -> Answer | None:
        """One that a colleague has open comes only when there is no other."""
        with _choosing:
            waiting = [one for one in self._after(attempt) if not one.is_marked]
            held = self._open_elsewhere()
            found = min(waiting, key=lambda one: (one.attempt, one.exercise) in held, default=None)
            if found:
                self.open(found)
            return found

    def next(self, attempt: int | None) -> Answer | None:
        return next(iter(self._after(attempt)), None)

    def previous(self, attempt: int, by: str) -> Answer | None:
        """The last that this marker marked or skipped, or else just the one before."""
        held, earlier = self._open_elsewhere(), self._after(attempt)[::-1]
        own = (
            one
            for one in earlier
            if (one.mark.by == by if one.mark else (one.attempt, one.exercise) not in held)
        )
        return next(own, earlier[0] if earlier else None)

    def _after(self, attempt: int | None) -> list[Answer]:
        start = b"" if attempt is None else _place(attempt)
        places = {_place(one.attempt): one for one in self._pile if one.attempt != attempt}
        return [places[key] for key in sorted(places, key=lambda place: (place < start, place))]

    def _open_elsewhere(self) -> set[tuple[int, str]]:
        with _choosing:
            return {
                (attempt, exercise)
                for key, (attempt, exercise, since) in _open.items()
                if key != self._key and key[0] == self._key[0]
                if time.monotonic() - since < HOLD_SECONDS
            }


def _covered(given: Iterable[Answer], shares: Sequence[Share]) -> list[Answer]:
    return [one for one in given if any(_covers(share, one) for share in shares)]


def _covers(share: Share, answer: Answer) -> bool:
    """A team counts in its first member's group, so that it is not marked twice."""
    return share.exercise in ("", answer.exercise) and (
        not share.group or share.group in _groups(answer.students[0])
    )


def _groups(student: Person) -> set[str]:
    return {group.strip() for group in student.groups.split(",")} - {""}


def _place(attempt: int) -> bytes:
    return blake2b(str(attempt).encode(), digest_size=8).digest()
