"""What a marker may want beside an answer: the question, and the code, without anybody's name."""

import re
from collections.abc import Iterable
from dataclasses import replace

from grader.assignment import Assignment
from grader.course.models import Person
from grader.course.roster import IDENTITY
from grader.course.runs import result_of
from grader.report.notebook import CELL_LIMIT, OUTPUT_LIMIT
from grader.result import Output
from grader.submission import Cell

Shown = list[tuple[Cell, list[Output]]]


def question(assignment: Assignment, exercise: str) -> Shown:
    """From the set's own text, as a student may have changed the notebook's."""
    from grader.authoring.problem import read_problem  # these are slow to import
    from grader.judge.layout import NotebookSet, laid_out

    cells: list[Cell] = []
    if isinstance(notebook := laid_out(assignment), NotebookSet):
        for slot in notebook.slots:  # all since the answer before it
            if slot.exercise == exercise:
                return [(cell, []) for cell in [*cells, slot.cell]]
            cells = [] if slot.answer or slot.checks else [*cells, slot.cell]
        return []
    for section in read_problem(assignment.folder, ()):
        if section.exercise == exercise:
            cells += [Cell("markdown", section.heading), *section.cells]
    return [(cell, []) for cell in cells if cell.source]


def code(attempt: int, students: Iterable[Person]) -> Shown:
    """No text cell, as the team's names stand in one. Elsewhere, the roster's are blotted out."""
    words = {word for one in students for key in IDENTITY for word in getattr(one, key).split()}
    longest_first = sorted((word.strip(",") for word in words), key=len, reverse=True)
    names = re.compile(
        "|".join(rf"(?<!\w){re.escape(w)}(?!\w)" for w in longest_first if w) or "(?!)"
    )

    def blotted(output: Output) -> Output:
        is_picture = output.kind.startswith("image/")
        return output if is_picture else replace(output, content=names.sub("▒▒▒", output.content))

    result = result_of(attempt, "")
    return [
        (
            Cell("code", names.sub("▒▒▒", cell.source)),
            [blotted(output) for output in result.outputs.get(number, [])[:OUTPUT_LIMIT]],
        )
        for number, cell in enumerate(result.cells[:CELL_LIMIT], 1)
        if cell.kind == "code" and cell.source.strip()
    ]
