"""What the text of a notebook says about marks that it lost."""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from grader.submission import WRONG_SET, Cell, Flag, FlagCode
from grader.syntax import Names, code_in

LACKS = {
    "module": Flag(
        "Marks were lost where the module `{}` is needed, which is not installed here.",
        "If the course allows `{}`, install it beside the grader and regrade.",
    ),
    "version": Flag(
        "Marks were lost where the code uses a part of `{}` that this version of it lacks.",
        "Check whether the answer is right with the version of `{}` that the student has.",
    ),
    "file": Flag(
        "Marks were lost where the code opens `{}`, at a path that does not exist here.",
        "Correct the path, or put `{}` into the set's data folder, and grade again.",
    ),
    "import": Flag(
        "Marks were lost where a library could not import a part that it needs.",
        "See the report for what is missing, install it beside the grader and regrade.",
    ),
    "slow import": Flag(
        "Marks were lost where the time ran out while `{}` was being imported.",
        "Add `{}` to `preload` in assignment.toml and grade again.",
    ),
    "forbidden": Flag(
        "Marks were lost where the sandbox refused something, such as a file outside its folder.",
        "See the report for what was refused, and check the answer by hand if it is harmless.",
    ),
    "order": Flag(
        "Marks were lost where `{}` is used above the cell that defines it.",
        "Move the definition of `{}` up and grade again, or check the answer by hand.",
    ),
    "below an error": Flag(
        "Marks were lost where `{}` is replaced below an error, where Jupyter would stop.",
        "Check the earlier `{}` by hand, or remove the lines below the error and grade again.",
    ),
    "kernel": Flag(
        "Marks were lost where the code needs a live Jupyter kernel, as `Out[3]` does.",
        "Check the answer by hand.",
    ),
    "upload": Flag(
        "Marks were lost where Colab's `upload` was given every file, as nobody was there to pick.",
        "Check that the code took the right file.",
    ),
    "network": Flag(
        "Marks were lost where the code needs the network, which is off while grading.",
        "Check the answer by hand, or put what it downloads into the set's data folder.",
    ),
}


def lack_flags(lacks: Iterable[tuple[str, str]]) -> list[Flag]:
    named = [(LACKS[kind], name[:80]) for kind, name in sorted(lacks)[:5] if kind in LACKS]
    return [Flag(flag.reason.format(name), flag.fix.format(name)) for flag, name in named]


def misplaced_code(name: str, number: int) -> Flag:
    return Flag(
        f"The code for `{name}` seems to be in cell {number}, a text cell, so it was not run.",
        "Make it a code cell and grade again, or mark the answer by hand.",
        FlagCode.CODE_IN_TEXT_CELL,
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
