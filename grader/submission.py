"""A student's work with its packaging taken off."""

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


@dataclass
class Submission:
    name: str
    cells: list[Cell]
    #: The student's other files, by their path relative to the notebook.
    files: dict[str, bytes] = field(default_factory=dict)
    #: What the student may like to know, such as which of several notebooks was graded.
    notes: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
