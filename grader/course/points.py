"""What a version of a set gives its tests, as the gradebook stores it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from grader.result import total

EXTRA_CREDIT = "extra credit"


@dataclass(frozen=True)
class Points:
    """
    >>> Points({"mean": 2, "mode": 1}, ["mode"]).to_store()
    [['mean', 2], ['mode', 1, 'extra credit']]
    """

    automatic: Mapping[str, float]
    #: These exercises add to a score, and not to what it is out of.
    extra_credit: Sequence[str] = ()

    @classmethod
    def read(cls, stored: Sequence[Sequence[Any]]) -> Self:
        automatic = {name: points for name, points, *_ in stored}
        return cls(automatic, [name for name, _, *kind in stored if EXTRA_CREDIT in kind])

    def to_store(self) -> list[list[Any]]:
        rows: dict[str, list[Any]] = {name: [name, own] for name, own in self.automatic.items()}
        for name in self.extra_credit:  # a written one may have no tests
            rows[name] = [name, self.automatic.get(name, 0), EXTRA_CREDIT]
        return list(rows.values())

    @property
    def out_of(self) -> float:
        return total([own for name, own in self.automatic.items() if name not in self.extra_credit])
