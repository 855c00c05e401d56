"""One test that stands in the notebook, while it runs: a test cell, or an imported test."""

import contextlib
import inspect
import io
import random
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

from grader.assignment import Assignment
from grader.judge.caller import Caller
from grader.judge.cells.collection import CellTest
from grader.judge.cells.files import Files
from grader.judge.cells.libraries import Libraries
from grader.judge.cells.namespace import Namespace
from grader.judge.cells.variables import Variables
from grader.judge.expectations import Plan
from grader.judge.suite import Case


@dataclass
class PlacedTest:
    assignment: Assignment
    caller: Caller
    plan: Plan
    variables: Variables
    #: The modules that the student writes, which only the sandbox has.
    students_modules: Collection[str]

    @contextlib.contextmanager
    def entered(self, case: Case) -> Iterator[None]:
        """A folder and streams of its own, and seeds that reach the student's code."""
        cell = case.cell
        code = (
            "\n".join(f'"{text}"' for text in cell.texts)
            if cell
            else inspect.getsource(case.item.obj)
        )
        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            Files(self.assignment, code, self.caller, self.plan).entered(),
        ):
            for module in random, np.random:
                patch.setattr(module, "seed", self._reaching(module.seed))
            yield

    def run_cell(self, cell: CellTest) -> None:
        takes_given_code = not self.plan.needs_their_names
        modules: Sequence[str] = [*self.students_modules]
        with contextlib.ExitStack() as cleanup:
            libraries = Libraries(self.caller, self.variables, modules, takes_given_code, cleanup)
            scope = cell.scope(takes_given_code)
            namespace = Namespace(scope, cell.texts, self.caller, self.variables, libraries)
            namespace.run(cell.prelude(takes_given_code), cell.code)

    def _reaching(self, seed: Callable[..., None]) -> Callable[..., None]:
        def seed_both(*args: Any, **options: Any) -> None:
            seed(*args, **options)
            if sys._getframe(1).f_globals.get("__name__") != "grader.judge.freshness":
                self.caller.is_seeded = True

        return seed_both
