"""grades.csv: one row for each submission."""

import csv
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

from grader.report.text import cut, number, utf8
from grader.result import Grade

COLUMNS = ("submission", "score", "max_score", "status")

# Where the decimal mark is a comma, a spreadsheet also starts a new cell at each semicolon.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-+=@－＋＝＠])')


def write_grades(grades: Sequence[Grade], exercises: Sequence[str], path: Path) -> None:
    """Write the class's table. Readers see the old file or the new one, never a part."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow([*COLUMNS, *map(_heading, exercises), "reason"])
    writer.writerows(_row(grade, exercises) for grade in grades)

    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(utf8(table.getvalue()))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _heading(exercise: str) -> str:
    """An exercise called "score" must not hide the real score from a reader that goes by name."""
    return f"{exercise} (exercise)" if exercise in (*COLUMNS, "reason") else _text(exercise)


def _row(grade: Grade, exercises: Sequence[str]) -> list[str]:
    earned = {} if grade.score is None else grade.by_exercise
    return [
        _text(grade.submission),
        _points(grade.score),
        _points(grade.max_score),
        grade.status,
        *(_points(earned.get(name)) for name in exercises),
        _text(" ".join(flag.reason for flag in grade.flags)),
    ]


def _points(value: float | None) -> str:
    return "" if value is None else number(value, digits=6)


def _text(text: str) -> str:
    """One line that no spreadsheet takes for a formula."""
    return _FORMULA_START.sub("'", " ".join(cut(text).replace("\t", " ").splitlines()))
