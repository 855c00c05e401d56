"""Tells which answers a notebook lacks without a hidden test, whose outcome would be a leak."""

import ast
import re
import warnings
from collections.abc import Collection, Mapping

from grader.judge import findings
from grader.judge.examination import Sitting
from grader.result import Result
from grader.submission import UNTOUCHED, WRONG_SET, Flag, Submission

UNNAMED_IMPORTS = re.compile(r"\bimport\s*\*|^\s*%run\b", re.M)


def add_lacks(
    result: Result,
    submission: Submission,
    sittings: Mapping[str, Sitting],
    answers: Mapping[str, Collection[str]],
) -> None:
    """`answers` are each exercise's names. Where no test ran, the code's text decides."""
    names = {name for own in answers.values() for name in own}
    blank = _blank(names, [cell.source for cell in submission.cells if cell.kind == "code"])
    lacking = [
        exercise
        for exercise, own in answers.items()
        if (sittings[exercise].is_unanswered if exercise in sittings else own and {*own} <= blank)
    ]
    if len(lacking) == len(answers):
        found = any(sitting.attempt.found for sitting in sittings.values())
        if not found and findings.is_for_another_set(names, submission.cells):
            result.flags = [WRONG_SET]
            return
        if not any(answer.text for answer in result.written):
            result.flags.insert(0, UNTOUCHED)
            return
    if lacking:
        reason = f"There is no answer yet to {', '.join(f'`{name}`' for name in lacking)}."
        result.flags.insert(0, Flag(reason, "Write it, and hand the notebook in again."))


def _blank(names: Collection[str], sources: list[str]) -> set[str]:
    """Those that the code never mentions, or defines only as the handout does."""
    text = "\n".join(sources)
    if UNNAMED_IMPORTS.search(text):
        return set()
    blank = set(names) - set(re.findall(r"\w+", text))
    stubs, written = set[str](), set[str]()
    for source in sources:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(re.sub(r"(?m)^[%!].*", "", source[:100_000]))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            written.update(re.findall(r"\w+", source))
            continue
        for statement in tree.body:
            (stubs if _is_stub(statement) else written).update(_bound_by(statement))
    return blank | (stubs - written)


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
