"""Follows the notebook from cell to cell, to tell what a test takes from the cells above it."""

import ast
import contextlib
import importlib
import itertools
import re
import sys
from collections.abc import Iterator

from grader.importing.draft import SANDBOX, Draft, Part, Test
from grader.importing.names import Names, as_python
from grader.kit import across

#: What names mean unless the notebook says otherwise.
USUAL = {
    **{name: f"from grader.kit.across import {name}" for name in across.__all__},
    **{
        name: f'{name} = {SANDBOX}.library("builtins.{name}")'
        for name in ("open", "exec", "eval", "input")
    },
    **{name: f"import {name}" for name in ("math", "numbers", "re", "sys")},
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "display": "display = print",
    "__builtins__": "import builtins as __builtins__",
}
NOSE = "grader.sandbox.nose"
#: Their `import *` can be spelt out without running any of the course's files.
KNOWN_LIBRARIES = {"numpy", "scipy", "pandas", "pylab", "nose", *sys.stdlib_module_names}


class Context:
    def __init__(self, draft: Draft) -> None:
        self.modules = {
            name[5:-3].removesuffix("/__init__").replace("/", "."): body.decode(errors="replace")
            for name, body in draft.files.items()
            if re.fullmatch(r"data/.*\.py", name)
        }
        #: Those that keep a state, which is then the student's.
        self.stateful = {
            n for n, text in self.modules.items() if re.search(r"(?m)^\s+global ", text)
        }
        #: The names that the notebook has bound so far, and those that its functions read.
        self.bound: set[str] = set()
        self.globals: set[str] = set()
        self._in_answers = {
            w for one in draft.parts for w in re.findall(r"\w+", one.solution or "")
        }
        self._counter = itertools.count(1)
        #: For each name that is the tests' own: the statements that make it, in their order.
        self._origins = {name: {(0, text)} for name, text in USUAL.items()}

    def prelude(self, code: str) -> list[str]:
        """The statements from above that the code depends on."""
        found: set[tuple[int, str]] = set()
        pending = [code]
        while pending:
            for name in Names(ast.parse(pending.pop()).body).needed:
                new = self._origins.get(name, set()) - found
                found |= new
                pending += [text for _, text in new]
        return [text for _, text in sorted(found)]

    def pass_cell(self, part: Part) -> None:
        """Imports, and supplied helpers that only tests use, are repeated in the judge."""
        is_supplied = not part.slot.answer
        for statement, text in _statements(part.solution or part.slot.cell.source):
            names = Names([statement])
            self.bound |= names.bound
            is_answer = isinstance(statement, ast.ImportFrom) and text not in part.slot.cell.source
            if not (is_answer and names.bound.isdisjoint(self._origins)) and self._imports(
                statement
            ):
                continue
            is_for_tests = (
                is_supplied
                and _is_definition(statement)
                and (not names.bound & self._in_answers or re.search(r"^\s*assert", text, re.M))
            )
            if not is_for_tests:
                self.globals |= names.late
            for name in names.bound | _changed(statement):
                if name in names.bound or not self._is_import(name):
                    self._origins.pop(name, None)
            for name in names.early | names.late if not is_for_tests else ():
                if name not in USUAL and not self._is_import(name) and not self._is_function(name):
                    self._origins.pop(name, None)  # the notebook may have changed it
            if is_for_tests:
                origin = next(self._counter), text
                self._origins |= {name: {origin} for name in names.bound}

    def pass_test(self, test: Test) -> None:
        """Later tests repeat those of its statements that they depend on."""
        visible = {text for _, text in _statements(test.visible)}
        for statement, text in _statements(test.code):
            if self._imports(statement) or isinstance(statement, ast.Assert):
                continue
            names, origin = Names([statement]), (next(self._counter), text)
            for name in names.bound | _changed(statement) - {SANDBOX}:
                earlier = self._origins.get(name, set())
                if name in names.bound - names.early:
                    self._origins[name] = {origin}
                elif (earlier or text not in visible) and not self._is_import(name):
                    self._origins[name] = earlier | {origin}

    def names_in(self, module: str) -> list[str] | None:
        """What `from module import *` binds, if that can be told."""
        with contextlib.suppress(ImportError, SyntaxError):
            if module in self.modules:
                names = Names(ast.parse(self.modules[module]).body).bound
                return [name for name in names if name.isidentifier() and name[0] != "_"]
            if module.partition(".")[0] in KNOWN_LIBRARIES - {"this", "antigravity"}:
                found = importlib.import_module(NOSE if module == "nose.tools" else module)
                return getattr(found, "__all__", None) or [n for n in dir(found) if n[0] != "_"]
        return None

    def _imports(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Try):  # as around an import that may fail
            for one in statement.body:
                self._imports(one)
            return all(isinstance(one, ast.Import | ast.ImportFrom) for one in statement.body)
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return False
        module = getattr(statement, "module", None)
        for alias in statement.names:
            start = f"from {module} " * bool(module)
            every = self.names_in(module or "") or [] if alias.name == "*" else [ast.unparse(alias)]
            for imported in every:
                name = imported.split()[-1].partition(".")[0]
                others = self._origins.get(name, set()) if self._is_import(name) else set()
                is_part = not module and " as " not in imported
                kept = {one for one in others if is_part and one[1].startswith(f"import {name}")}
                self._origins[name] = kept | {(0, f"{start}import {imported}")}
        return True

    def _is_import(self, name: str) -> bool:
        return any(order == 0 for order, _ in self._origins.get(name, ()))

    def _is_function(self, name: str) -> bool:
        return any(text.startswith("def ") for _, text in self._origins.get(name, ()))


def _statements(cell: str) -> Iterator[tuple[ast.stmt, str]]:
    try:
        code = as_python(cell)
    except (SyntaxError, ValueError):
        return
    for statement in ast.parse(code).body:
        is_decorated = getattr(statement, "decorator_list", None)
        text = None if is_decorated else ast.get_source_segment(code, statement)
        yield statement, text or ast.unparse(statement)


def _is_definition(statement: ast.stmt) -> bool:
    """A plain function, or a constant."""
    if isinstance(statement, ast.Assign):
        return not Names([statement]).early and not _changed(statement)
    is_function = isinstance(statement, ast.FunctionDef) and not statement.decorator_list
    return is_function and not any(isinstance(one, ast.Global) for one in ast.walk(statement))


def _changed(statement: ast.stmt) -> set[str]:
    """The names whose objects it may change, as `a.b = 1` and `a.append(1)` do."""
    changed = set()
    for node in ast.walk(statement) if not isinstance(statement, ast.FunctionDef) else ():
        match node:
            case (
                ast.Subscript(owner, ctx=ast.Store())
                | ast.Attribute(owner, ctx=ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(owner)))
            ):
                changed |= (
                    Names([owner]).early if isinstance(owner, ast.Name | ast.Attribute) else set()
                )
    return changed
