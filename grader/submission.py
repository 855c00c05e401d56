"""A student's work with its packaging taken off."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown", "raw"]
    source: str


@dataclass(frozen=True)
class Flag:
    """Why a person should look. Students read `reason` too, so it names no classmate or path."""

    reason: str
    fix: str


WRONG_SET = Flag(
    "The notebook has none of this set's answers, so it may be for another assignment.",
    "Check that the right file was handed in.",
)
UNTOUCHED = Flag(
    "This notebook holds no answers yet. Did you save it before handing it in?",
    "Save the notebook, and hand it in again.",
)


@dataclass
class Submission:
    name: str
    cells: list[Cell]
    #: The student's other files, by their path relative to the notebook.
    files: dict[str, bytes] = field(default_factory=dict)
    #: What the student may like to know, such as which of several notebooks was graded.
    notes: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)


def cell_defining(name: str, cells: Sequence[Cell], in_code: bool) -> int | None:
    """The last cell whose text defines the name: in prose, with more than a signature."""
    word = re.escape(name)
    start = re.compile(rf"^[ \t]{{0,12}}(?:(def|class)[ \t]+{word}\b|{word}[ \t]*=[^=])", re.M)
    for number, cell in reversed(list(enumerate(cells, 1))):
        found = (cell.kind == "code") == in_code and start.search(cell.source)
        if found and (in_code or not found[1] or "return " in cell.source[found.end() :]):
            return number
    return None
