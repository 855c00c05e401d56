"""Writes a notebook and the set's data, the same bytes each time."""

from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import v4

from grader.assignment import Assignment
from grader.authoring.notebooks import WORKED, Check
from grader.errors import UserError
from grader.sandbox.host import scratch
from grader.submission import Cell

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
MAKERS = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}


def check_destination(assignment: Assignment, out: Path, is_worked: bool) -> None:
    """Whoever hands out the whole of `out` must not hand out a secret with it."""
    place = out.resolve()
    if assignment.folder.is_relative_to(place) or place.is_relative_to(assignment.folder / "data"):
        raise UserError(f"{out} holds files of the set itself. Release into a folder of its own.")
    notebook = out / f"{assignment.folder.name}.ipynb"
    if is_worked and notebook.is_file() and WORKED.encode() not in notebook.read_bytes():
        raise UserError(
            f"{notebook} looks like the students' handout, and the solutions would replace it. "
            "Give --out another folder."
        )
    for path in sorted((out / "data").rglob("[!.]*")):
        if path.is_file() and path.relative_to(out).as_posix() not in assignment.data:
            raise UserError(f"{path} is not part of the set's data. Remove it, and release again.")


def write_release(
    assignment: Assignment, cells: Sequence[Cell], out: Path, is_worked: bool
) -> Path:
    notebook = v4.new_notebook(metadata=METADATA)
    for number, cell in enumerate(cells, 1):
        # With this tag, Run All goes on past a check whose answer is not written yet.
        metadata = (
            {"tags": ["raises-exception"]} if isinstance(cell, Check) and not is_worked else {}
        )
        made = MAKERS[cell.kind](cell.source, id=f"cell-{number}", metadata=metadata)
        notebook.cells.append(made)
    name = f"{assignment.folder.name}.ipynb"
    out.mkdir(parents=True, exist_ok=True)
    scratch.fill(out, {name: f"{nbformat.writes(notebook)}\n".encode(), **assignment.data})
    return out / name
