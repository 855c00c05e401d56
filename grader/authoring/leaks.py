"""Looks through what students will get for anything that they should not."""

import ast
import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any

from grader.assignment import Assignment
from grader.authoring.notebooks import Notebooks
from grader.judge.suite import Suite
from grader.submission import Cell

#: Less code than this, spaces aside, can match by chance or be a fair hint.
LEAST_CODE = 60
LEAST_WHOLE_BODY = 15
LITERAL = r""""[^"\n]*"|'[^'\n]*'|True|False|(?<![\w.])-?\d+(?:\.\d+)?(?:e-?\d+)?(?: ?/ ?\d+)?"""


def leaks(assignment: Assignment, notebooks: Notebooks, suite: Suite) -> Iterator[str]:
    places = {"The handout": "\n".join(cell.source for cell in notebooks.handout)}
    places |= {name: content.decode(errors="ignore") for name, content in assignment.data.items()}
    secrets = list(_secrets(assignment, notebooks, suite))
    for place, text in places.items():
        squeezed = _squeezed(text)
        for what, part in {what: part for what, part in secrets[::-1] if part in squeezed}.items():
            yield f"{place} holds {what} (“{part[:50]}”, spaces aside). Take it out."
        # A short seed such as 42 turns up by chance, and is no secret anyway.
        if len(assignment.seed) >= 6 and assignment.seed in text:
            yield f"{place} holds the secret seed. Take it out, or change the seed."
    if assignment.has_placed_test_files:  # whose visible checks are meant to show values
        return
    names = notebooks.all_answers - suite.functions
    values = assignment.run_solutions() if names else {}
    for name in sorted(names & values.keys()):
        for cell in notebooks.handout:
            if quote := _gives_away(cell, name, values[name]):
                yield f"The handout holds the answer to `{name}` (“{quote}”). Take it out."


def _gives_away(cell: Cell, name: str, value: Any) -> str | None:
    """A line that equates the name with its value: `x == 3`, `isclose(x, 3)`, `abs(x - 3)`."""
    beside = rf"(?<![\w.]){re.escape(name)}\b[`$]?\s*(?:==?|,|-)\s*({LITERAL})"
    before = rf"({LITERAL})\s*(?:==|,)\s*{re.escape(name)}\b(?![.(\[])"
    for found in re.finditer(f"{beside}|{before}", cell.source):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, ArithmeticError):
            top, _, bottom = (found[1] or found[2]).partition("/")
            given = float(top) / float(bottom) if bottom else ast.literal_eval(top)
            if given == value or math.isclose(given, value, rel_tol=1e-3):
                return found[0]
    return None


def _secrets(
    assignment: Assignment, notebooks: Notebooks, suite: Suite
) -> Iterator[tuple[str, str]]:
    """What each is, and a telling part of it."""
    yield "a marked solution", "BEGINSOLUTION"
    for name, settings in assignment.exercises.items():
        for paragraph in map(_squeezed, settings.answer.split("\n\n")):
            if len(paragraph) >= LEAST_CODE or paragraph == _squeezed(settings.answer) != "":
                yield f"the model answer to `{name}`", paragraph
    for name, definitions in notebooks.definitions.items():
        for one in definitions:
            for part in _telling_parts(one.source):
                yield f"code from the solution to `{name}`", part
    if assignment.has_placed_test_files:  # whose hidden tests begin with the visible lines
        yield "a marked hidden test", "BEGINHIDDENTESTS"
        return
    hidden = {case.item.originalname for case in suite.declared if not case.public}
    for path in {case.item.path for case in suite.declared}:
        source = path.read_text(encoding="utf-8", errors="ignore")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef) and node.name in hidden:
                for part in _telling_parts(ast.get_source_segment(source, node) or ""):
                    yield f"code from the hidden test {node.name}", part


def _telling_parts(source: str) -> Iterator[str]:
    """Of each function: its body, or every run of its lines that is long enough."""
    lines = source.split("\n")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and (
            body := node.body[bool(ast.get_docstring(node)) :]
        ):
            own = [_squeezed(line) for line in lines[body[0].lineno - 1 : node.end_lineno]]
            if LEAST_WHOLE_BODY <= len(whole := "".join(own)) < LEAST_CODE:
                expression = whole.removeprefix("return")
                is_plain = len(expression) < 20 or re.fullmatch(r"\w+\([\w,]*\)", expression)
                yield whole if is_plain else expression
            for start in range(len(own)):
                runs = ("".join(own[start:end]) for end in range(start + 1, len(own) + 1))
                if run := next((run for run in runs if len(run) >= LEAST_CODE), None):
                    yield run


def _squeezed(text: str) -> str:
    """With one kind of quote, and without spaces, comments or a test's `student.`."""
    return re.sub(r"(?<=\S)[ \t]+#[ \t].*|\s+?|\bstudent\.", "", text).replace("'", '"')
