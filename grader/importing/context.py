"""Follows the notebook from cell to cell, to tell what a test takes from the cells above it."""

import ast
import contextlib
import importlib
import itertools
import re
import sys
from collections.abc import Iterator

from grader.importing.draft import SANDBOX, Draft, Part, Test
from grader.importing.magics import as_python
from grader.kit import across
from grader.syntax import Names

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
NOSE = "grader.sandbox.imported.nose"
#: Their `import *` can be spelt out without running any of the course's files.
KNOWN_LIBRARIES = {"numpy", "scipy", "pandas", "pylab", "nose", *sys.stdlib_module_names}


class Context:
    def __init__(self, draft: Draft) -> None:
        self.files = {name.partition("/")[2] for name in draft.files}
        self.modules = {
            name[5:-3].removesuffix("/__init__").replace("/", "."): body.decode(errors="replace")
            for name, body in draft.files.items()
            if re.fullmatch(r"data/.*\.py", name)
        }
        answers = "\n".join(part.solution or "" for part in draft.parts)
        #: The modules that are the student's: an answer writes them, or they keep a state.
        self.students = {
            name for name, text in self.modules.items() if re.search(r"(?m)^\s+global ", text)
        }
        for path in re.findall(r"(?m)^%%(?:write)?file +(\S+)\.py$", answers):
            self.students.update(path.split("/"))  # its folder may be a package, or on the path
        #: The names that the notebook has bound so far, and those that its functions read.
        self.bound: set[str] = set()
        self.globals: set[str] = set()
        #: Those of the notebook's names that the judge makes for itself.
        self.supplied: set[str] = set()
        self._in_answers = set(re.findall(r"\w+", answers)) if draft.has_solutions else None
        self._counter = itertools.count(1)
        #: For each name that is the tests' own: the statements that make it, in their order.
        self._origins = {name: {(0, text)} for name, text in USUAL.items()}

    def prelude(self, code: str) -> list[str]:
        """The statements from above that the code depends on."""
        found: set[tuple[int, str]] = set()
        pending, own = [code], Names(ast.parse(code).body)
        replaced = (own.bound | own.deleted) & self.supplied  # which is meant for the notebook's
        while pending:
            names = Names(ast.parse(text := pending.pop()).body)
            for name in names.needed - replaced:
                if text is not code and name in names.early and self._is_value(name):
                    continue  # it was noted with the value of that time
                new = self._origins.get(name, set()) - found
                found |= new
                pending += [text for _, text in new]
        return [text for _, text in sorted(found)]

    def pass_cell(self, part: Part) -> None:
        """Imports, and supplied helpers that only tests use, are repeated in the judge."""
        for statement, text in _statements(part.code):
            names = Names([statement])
            self.bound |= names.bound
            # To import a function may be the very answer.
            is_answer = isinstance(statement, ast.ImportFrom) and text not in part.cell.source
            if not (is_answer and names.bound.isdisjoint(self._origins)) and self._take(statement):
                continue
            if not part.answer and self._is_for_tests(statement, text):
                origin = next(self._counter), text
                self._origins |= {name: {origin} for name in names.bound}
                self.supplied |= names.bound
                continue
            self.globals |= names.late
            # What the notebook uses, it may change.
            used = {name for name in names.early | names.late if self._is_value(name)}
            for name in names.bound | used | self._made_from(names.changed):
                self._origins.pop(name, None)
                self.supplied.discard(name)

    def pass_test(self, test: Test) -> None:
        """Later tests repeat those of its statements that they depend on."""
        visible = {text for _, text in _statements(test.visible)}
        for statement, text in _statements(test.code):
            if self._take(statement):
                continue
            names, origin = Names([statement]), (next(self._counter), text)
            made = {origin}.union(
                *(self._origins.get(n, ()) for n in names.early if self._is_value(n))
            )
            is_check = _has_check(statement) and not isinstance(statement, ast.FunctionDef)
            for name in names.changed - {SANDBOX}:
                earlier = self._origins.get(name, set())
                if is_check and name in self.bound:  # to repeat it would take its points twice
                    continue
                if name in names.bound - names.early:
                    self._origins[name] = made
                elif (earlier or text not in visible) and not self._is_import(name):
                    self._origins[name] = earlier | made

    def _made_from(self, changed: set[str]) -> set[str]:
        """The tests' values that would come out differently if they were made again now."""
        changed = {name for name in changed if not self._is_import(name)}
        return {
            name
            for name, origins in self._origins.items()
            for order, text in origins
            if order and changed & Names(ast.parse(text).body).early
        }

    def _is_for_tests(self, statement: ast.stmt, text: str) -> bool:
        """A supplied function that checks, or a function or constant that no answer mentions."""
        names = Names([statement])
        is_unused = self._in_answers is not None and not names.bound & self._in_answers
        if isinstance(statement, ast.Assign):
            return is_unused and not names.early
        if not isinstance(statement, ast.FunctionDef) or statement.decorator_list:
            return False
        is_checker = re.search(r"(?m)^\s*assert", text) and "..." not in text
        return bool(is_unused or is_checker) and not re.search(r"(?m)^\s*global ", text)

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

    def _take(self, statement: ast.stmt) -> bool:
        """Note it, if it is an import."""
        if isinstance(statement, ast.Try):  # as around an import that may fail
            for one in statement.body:
                self._take(one)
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

    def _is_value(self, name: str) -> bool:
        origins = self._origins.get(name, ())
        return not any(order == 0 or text.startswith("def ") for order, text in origins)


def _statements(cell: str) -> Iterator[tuple[ast.stmt, str]]:
    try:
        code = as_python(cell)
    except (SyntaxError, ValueError):
        return
    for statement in ast.parse(code).body:
        is_decorated = getattr(statement, "decorator_list", None)
        text = None if is_decorated else ast.get_source_segment(code, statement)
        yield statement, text or ast.unparse(statement)


def _has_check(statement: ast.stmt) -> bool:
    return any(isinstance(one, ast.Assert | ast.Raise) for one in ast.walk(statement))
