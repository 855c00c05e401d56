"""Looks through what students will get for anything that they should not."""

import ast
import re
import sys
from collections.abc import Iterator

from grader.assignment import Assignment
from grader.authoring.notebooks import Notebooks
from grader.judge.suite import Suite

#: Less code than this, spaces aside, can match by chance or be a fair hint.
LEAST_CODE = 60
LEAST_WHOLE_BODY = 15
ALWAYS_THERE = {"numpy", "matplotlib", "mpl_toolkits", "IPython", *sys.stdlib_module_names}
IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+(\w+))", re.M)


def leaks(assignment: Assignment, notebooks: Notebooks, suite: Suite) -> Iterator[str]:
    places = {"The handout": "\n".join(cell.source for cell in notebooks.handout)}
    places |= {name: content.decode(errors="ignore") for name, content in assignment.data.items()}
    secrets = list(_secrets(assignment, notebooks, suite))
    for place, text in places.items():
        squeezed = _squeezed(text)
        for what in dict.fromkeys(what for what, part in secrets if part in squeezed):
            yield f"{place} holds {what}. Take it out."
        # A short seed such as 42 turns up by chance, and is no secret anyway.
        if len(assignment.seed) >= 6 and assignment.seed in text:
            yield f"{place} holds the secret seed. Take it out, or change the seed."


def foreign_imports(assignment: Assignment, notebooks: Notebooks) -> Iterator[str]:
    allowed = ALWAYS_THERE | {module.partition(".")[0] for module in assignment.preload}
    for title, cells in ("handout", notebooks.handout), ("worked notebook", notebooks.worked):
        code = "\n".join(cell.source for cell in cells if cell.kind == "code")
        for module in sorted({"".join(found) for found in IMPORT.findall(code)} - allowed):
            yield (
                f"The {title} imports `{module}`, which students may not have. "
                "Do without it or, if the course requires it, list it under `preload`."
            )


def _secrets(
    assignment: Assignment, notebooks: Notebooks, suite: Suite
) -> Iterator[tuple[str, str]]:
    """What each is, and a telling part of it."""
    for name, settings in assignment.exercises.items():
        for paragraph in map(_squeezed, settings.answer.split("\n\n")):
            if len(paragraph) >= LEAST_CODE or paragraph == _squeezed(settings.answer) != "":
                yield f"the model answer to `{name}`", paragraph
    for name, definitions in notebooks.definitions.items():
        for one in definitions:
            if isinstance(one.node, ast.Assign) and name in one.binds:
                for sign in "=", "==":
                    given_away = f"{name}{sign}{ast.unparse(one.node.value)}"
                    yield f"the answer to `{name}`", _squeezed(given_away)
            for part in _telling_parts(one.source):
                yield f"code from the solution to `{name}`", part
    for path in {case.item.path for case in suite.declared}:
        hidden = {case.item.originalname for case in suite.declared if not case.public}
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
                yield whole
            for start in range(len(own)):
                runs = ("".join(own[start:end]) for end in range(start + 1, len(own) + 1))
                if run := next((run for run in runs if len(run) >= LEAST_CODE), None):
                    yield run


def _squeezed(text: str) -> str:
    """With one kind of quote, and without spaces, comments or a test's `student.`."""
    return re.sub(r"[ \t]#[ \t].*|\s+?|\bstudent\.", "", text).replace("'", '"')
