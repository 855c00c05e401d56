"""What the text of a notebook says about marks that it lost."""

import ast
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from grader.submission import WRONG_SET, Cell, Flag, FlagCode
from grader.syntax import Names, code_in


def misplaced_code(name: str, number: int) -> Flag:
    return Flag(
        f"The code for `{name}` seems to be in cell {number}, a text cell, so it was not run.",
        "Make it a code cell and grade again, or mark the answer by hand.",
        FlagCode.CODE_IN_TEXT_CELL,
        name,
    )


def another_sets(
    names: Collection[str], cells: Sequence[Cell], found: Collection[str], answered: float
) -> Flag | None:
    """If the notebook seems to be for another set. `answered` is a share of this set's exercises.

    Sets share a name or two. So those do not count beside more functions that are unrelated.
    """
    if answered > 0.4:
        return None
    text = "\n".join(cell.source for cell in cells)
    own = {*found, *(name for name in names if re.search(rf"\b{re.escape(name)}\b", text))}
    if not own:
        return None if answered else WRONG_SET
    if 3 * len(own) > len(names):
        return None
    others = _unused_by(own, cells)
    if len(others) < max(len(own) + 1, min(len(names) - 1, 3)):
        return None
    only = f"only {', '.join(f'`{name}`' for name in sorted(own))}"
    return replace(WRONG_SET, reason=WRONG_SET.reason.replace("none", only))


def _unused_by(answers: set[str], cells: Sequence[Cell]) -> set[str]:
    """The functions and classes that neither these need, nor the code that tries these out."""
    uses: dict[str, set[str]] = {}
    functions = set()
    for statement in (one for cell in cells for one in code_in(cell)):
        names = Names([statement])
        uses |= dict.fromkeys(names.bound, names.read)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            functions.add(statement.name)
    pending = [*answers, *(name for name, used in uses.items() if answers & used)]
    while pending:
        pending += uses.pop(pending.pop(), [])
    return uses.keys() & functions
