"""Tells which answers a notebook lacks without a hidden test, whose outcome would be a leak."""

import ast
import re
import warnings
from collections.abc import Collection, Mapping, Sequence

from grader.judge.examination import Sitting
from grader.judge.findings import another_sets
from grader.result import Output, Result
from grader.submission import UNTOUCHED, Cell, Flag, Submission, cell_defining

UNNAMED_IMPORTS = re.compile(r"\bimport\s*\*|^[ \t]*%run\b", re.M)
#: How an error's traceback begins, and the note on a line that hung or crashed.
PLACE = re.compile(r"Cell \d+, line (\d+)")
TRIED_AGAIN = re.compile(r"Line (\d+) was run again once `(\w+)` had been defined")
DEFINING = ast.Assign | ast.AnnAssign | ast.FunctionDef | ast.ClassDef | ast.ImportFrom


def add_lacks(
    result: Result,
    submission: Submission,
    sittings: Mapping[str, Sitting],
    answers: Mapping[str, Collection[str]],
) -> None:
    """`answers` are each exercise's names. Where no test ran, the code's text decides."""
    _forget_errors_overcome(result)
    names = {name for own in answers.values() for name in own}
    found = {name for sitting in sittings.values() for name in sitting.attempt.found}
    blank, undefined = _unanswered(names, submission.cells, result.outputs)
    lacking = [
        exercise
        for exercise, own in answers.items()
        if (sittings[exercise].is_unanswered if exercise in sittings else own and {*own} <= blank)
        if undefined.keys().isdisjoint(own)
    ]
    if flag := another_sets(names, submission.cells, found, 1 - len(lacking) / (len(answers) or 1)):
        result.flags = [flag]
    elif len(lacking) == len(answers) and not any(answer.text for answer in result.written):
        result.flags.insert(0, UNTOUCHED)
    else:
        reasons = [
            f"The error in cell {n} left `{name}` undefined." for name, n in undefined.items()
        ]
        if lacking:
            reasons.append(f"There is no answer yet to {', '.join(f'`{one}`' for one in lacking)}.")
        result.flags[:0] = [
            Flag(why, "Mend it, and hand the notebook in again.") for why in reasons
        ]


def _forget_errors_overcome(result: Result) -> None:
    """A definition that came too early was run again. If that failed too, it has a new error."""
    for shown in result.outputs.values():
        notes = (TRIED_AGAIN.match(one.content) for one in shown if one.kind == "note")
        for line, needed in [note.groups() for note in notes if note]:
            missing = f"NameError: name '{needed}'"
            if error := next(
                (e for e in shown if missing in e.content and _line(e) >= int(line)), None
            ):
                shown.remove(error)
                result.notes = [
                    n for n in result.notes if not n.startswith("There was an error in")
                ]


def _line(output: Output) -> int:
    """Of the statement that this says has failed, or 0. The handout's own errors are no failure."""
    is_failure = output.kind in ("error", "note") and "NotImplementedError" not in output.content
    place = PLACE.match(output.content[:30]) if is_failure else None
    return int(place[1]) if place else 0


def _unanswered(
    names: set[str], cells: Sequence[Cell], outputs: Mapping[int, list[Output]]
) -> tuple[set[str], dict[str, int]]:
    """Those that the code never mentions, or defines only as the handout does; and those whose
    every other definition failed, each with its cell."""
    sources = {number: cell.source for number, cell in enumerate(cells, 1) if cell.kind == "code"}
    text = "\n".join(sources.values())
    if UNNAMED_IMPORTS.search(text):
        return set(), {}
    stubs, written, failed = set[str](), set[str](), dict[str, int]()
    for number, source in sources.items():
        shown = outputs.get(number, [])
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(re.sub(r"(?m)^[%!].*", "", source[:100_000]))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            if any(
                _line(one) and re.search("(Syntax|Indentation|Tab)Error", one.content)
                for one in shown
            ):
                failed |= {
                    one: number for one in names if cell_defining(one, [Cell("code", source)], True)
                }
            else:
                written.update(re.findall(r"\w+", source))
            continue
        lines = set(map(_line, shown))
        for statement in tree.body:
            own_lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
            if isinstance(statement, DEFINING) and any(line in own_lines for line in lines):
                failed |= dict.fromkeys(_bound_by(statement), number)
            else:
                (stubs if _is_stub(statement) else written).update(_bound_by(statement))
    undefined = {name: failed[name] for name in sorted(names - written) if name in failed}
    return (names - set(re.findall(r"\w+", text))) | (stubs - written), undefined


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    bound = set()
    for node in ast.walk(statement):
        match node:
            case ast.alias():
                bound.add(node.asname or node.name)
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
    return bound


def _is_stub(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(value=ast.Constant(None)) | ast.Raise(ast.Name("NotImplementedError")):
            return True
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return all(map(_is_stub, body))
    return False
