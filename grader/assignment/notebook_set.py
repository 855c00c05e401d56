"""A notebook set: its notebook is written out cell for cell, and each test has a place in it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.assignment.contents import SOLUTIONS, Assignment
from grader.assignment.manifest import NOTEBOOKS
from grader.assignment.settings import read_text
from grader.assignment.variants import Variant
from grader.errors import UserError
from grader.submission import Cell, Submission
from grader.syntax import cell_defining


@dataclass(frozen=True)
class Slot:
    """A cell of the students' notebook."""

    cell: Cell
    #: If students write here: its name in solutions.py, or its exercise. `q1+2` belongs to `q1`.
    answer: str = ""
    #: The exercise whose tests see the notebook as it stands before this cell.
    checks: str = ""

    @property
    def exercise(self) -> str:
        return re.sub(r"\+\d+$", "", self.answer)


@dataclass(frozen=True)
class NotebookSet(Assignment):
    @cached_property
    def slots(self) -> list[Slot]:
        path = next(path for name in NOTEBOOKS if (path := self.folder / name).is_file())
        return [
            Slot(cell, str(about.get("answer", "")), str(about.get("checks", "")))
            for cell, about in _cells(path, path.suffix[1:])
        ]

    @cached_property
    def data(self) -> dict[str, bytes]:
        """They lie beside the notebook."""
        return {name.removeprefix("data/"): body for name, body in super().data.items()}

    @cached_property
    def solutions(self) -> Submission | None:
        """The students' notebook, with each answer in its cell."""
        if not (path := self.folder / SOLUTIONS).is_file():
            return None
        code = {about.get("title"): cell for cell, about in _cells(path, "py:percent")}
        cells = []
        for slot in self.slots:
            own, cell = self.exercises.get(slot.exercise), slot.cell
            if slot.answer and cell.kind == "code":
                if slot.answer not in code:
                    raise UserError(f"{path} lacks an answer. Add a cell `# %% {slot.answer}`.")
                cell = code[slot.answer]
            elif own and own.answer:
                cell = Cell(cell.kind, own.answer.strip())
            cells.append(cell)
        return Submission("solutions", cells)

    def answered_with(self, variant: Variant) -> Submission:
        """The variant follows the last cell that defines one of its names."""
        cells = list(self.solutions.cells if self.solutions else [])
        homes = [cell_defining(name, cells, in_code=True) for name in variant.defines]
        cells.insert(max(filter(None, homes), default=len(cells)), Cell("code", variant.source))
        return Submission(variant.text, cells)


def _cells(path: Path, form: str) -> list[tuple[Cell, dict[str, Any]]]:
    import jupytext

    text = read_text(path)
    try:
        cells = jupytext.reads(text, form).cells
    except Exception as error:  # jupytext and nbformat share no base class
        cause = str(error).partition("\n")[0][:200]
        raise UserError(f"{path} cannot be read ({cause}). Save it again.") from error
    return [(Cell(cell.cell_type, cell.source), cell.metadata) for cell in cells]
