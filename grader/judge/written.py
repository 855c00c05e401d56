"""Finds the written answers in a notebook, by their markers."""

import re
from collections.abc import Mapping, Sequence

from grader.result import WrittenAnswer
from grader.submission import Cell, Flag, FlagCode

#: A line such as `**Answer (erm_cost):**`, however an editor has dressed it.
MARKER = re.compile(r"^[ \t#>*_]{0,12}answer[ \t]*\(([^()\n]{1,80})\)[*_:]*[ \t]*", re.I | re.M)
PLACEHOLDER = "*Write your answer here.*"
NEW_PART = re.compile(r"\s*#")


def written_answers(
    points: Mapping[str, float], cells: Sequence[Cell]
) -> tuple[list[WrittenAnswer], list[Flag]]:
    """An answer runs from its marker to the next, or to the end of the cell.

    If that is blank, the student may have written in a new text cell below.
    """
    texts: dict[str, str] = {}
    for cell, below in zip(cells if points else (), [*cells[1:], Cell("code", "")], strict=False):
        parts = MARKER.split(cell.source) if cell.kind != "code" else []
        is_continued = below.kind != "code" and not NEW_PART.match(below.source)
        for position in range(1, len(parts), 2):
            key = parts[position].strip("` ").replace("\\", "").casefold()
            text = parts[position + 1].replace(PLACEHOLDER, "").strip()
            if not text and is_continued and position + 2 == len(parts):
                text = MARKER.split(below.source)[0].strip()
            texts[key] = text or texts.get(key, "")  # an empty copy hides nothing
    answers = [WrittenAnswer(name, points[name], texts.get(name.casefold())) for name in points]
    flags = [
        Flag(
            f"The line “Answer ({answer.name}):” is missing, so that written answer was not found.",
            "Look for the answer elsewhere in the notebook.",
            FlagCode.WRITTEN_ANSWER_NOT_FOUND,
            answer.name,
        )
        for answer in answers
        if answer.text is None
    ]
    return answers, flags
