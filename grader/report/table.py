"""grades.csv, with one row for each submission, and CSV that is safe to open."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.report.files import replacing
from grader.report.text import cut, number, utf8
from grader.result import Grade

COLUMNS = ("submission", "score", "max_score", "status")

Cells = Sequence[str | float | None]

# Where the decimal mark is a comma, a spreadsheet also starts a new cell at each semicolon.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-+=@－＋＝＠])')


def write_grades(grades: Sequence[Grade], exercises: Sequence[str], path: Path) -> None:
    """Write the class's table."""
    header = [*COLUMNS, *map(_heading, exercises), "reason"]
    with replacing(path) as file:
        file.write(csv_bytes([header, *(_row(grade, exercises) for grade in grades)]))


def csv_bytes(rows: Iterable[Cells]) -> bytes:
    """Comma-separated UTF-8, in which no spreadsheet takes any text for a formula."""
    table = io.StringIO()
    csv.writer(table).writerows(map(_cell, row) for row in rows)
    return utf8(table.getvalue())


def _heading(exercise: str) -> str:
    """An exercise called "score" must not hide the real score from a reader that goes by name."""
    return f"{exercise} (exercise)" if exercise in (*COLUMNS, "reason") else exercise


def _row(grade: Grade, exercises: Sequence[str]) -> Cells:
    earned = {} if grade.score is None else grade.by_exercise
    return [
        grade.submission,
        grade.score,
        grade.max_score,
        grade.status,
        *(earned.get(name) for name in exercises),
        " ".join(flag.reason for flag in grade.flags),
    ]


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return _FORMULA_START.sub("'", " ".join(cut(value).replace("\t", " ").splitlines()))
    return "" if value is None else number(value, digits=6)
