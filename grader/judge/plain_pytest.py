"""A set's fixtures under plain pytest, where its solutions run in the tests' own process."""

import contextlib
import random
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import NoReturn

import numpy as np
import pytest

from grader.assignment import SOLUTIONS, NotebookSet, load_assignment
from grader.assignment.imports import OwnImports
from grader.errors import UserError
from grader.judge.caller import Attempt, Caller
from grader.judge.freshness import repeatable_generators, seed_globally
from grader.judge.imported.plain_pytest import register_fixtures
from grader.judge.in_process import InProcess
from grader.judge.plugin import Sandbox
from grader.judge.seeding import case_seed
from grader.judge.student import Student

RETURNS_A_VALUE = "error::pytest.PytestReturnNotNoneWarning"


class ProblemSet:
    def __init__(self, folder: Path) -> None:
        self.folder, self._assignment = folder, load_assignment(folder)
        if not self._assignment.solutions:
            raise UserError(
                f"{folder} has no {SOLUTIONS}, which is what pytest runs a set's tests against. "
                "Write the answers there, or leave the set out with --ignore."
            )
        self._imports = OwnImports(folder, self._assignment.reference)
        self._seed = case_seed(self._assignment, "")
        self._session = InProcess()
        self._caller = _Caller(self._session, self._assignment.limits, ())  # type: ignore[arg-type]

    def register_fixtures(self, node: pytest.Collector) -> None:
        if isinstance(self._assignment, NotebookSet):
            register_fixtures(self._assignment, node)
            return

        def student() -> Student:
            self._session.names = self._assignment.run_solutions()
            return Student(self._caller)

        def solution() -> SimpleNamespace:
            return SimpleNamespace(**self._assignment.run_solutions())

        def sandbox() -> Sandbox:
            return _Sandbox(self._caller)

        def rng() -> np.random.Generator:
            return np.random.default_rng(self._seed)

        for shared in student, solution, sandbox:
            pytest.register_fixture(name=shared.__name__, func=shared, node=node, scope="session")
        pytest.register_fixture(name="rng", func=rng, node=node)

    def mark(self, item: pytest.Item) -> None:
        # The judge, too, fails a test for this warning and for no other.
        item.add_marker(pytest.mark.filterwarnings("default", RETURNS_A_VALUE), append=False)
        if marker := item.get_closest_marker("exercise"):
            name = str(marker.args[0] if marker.args else marker.kwargs.get("name"))
            if self._assignment.use_of(name) == "dropped":
                item.add_marker(pytest.mark.skip(f"assignment.toml drops the exercise {name}"))

    @contextlib.contextmanager
    def running(self, item: pytest.Item) -> Iterator[None]:
        file = item.path.relative_to(self.folder).as_posix()
        self._seed = case_seed(self._assignment, f"{file}::{item.nodeid.partition('::')[2]}")
        self._caller.begin(Attempt(), 0)
        with self.entered():
            yield

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """The set's folder, imports and seed, none of which any other test gets to see."""
        with contextlib.ExitStack() as undo:
            undo.callback(random.setstate, random.getstate())
            undo.callback(np.random.set_state, np.random.get_state())
            seed_globally(self._seed)
            undo.enter_context(repeatable_generators())
            undo.enter_context(self._imports.entered())
            patch = undo.enter_context(pytest.MonkeyPatch.context())
            patch.chdir(self.folder)
            patch.setenv("MPLBACKEND", "agg")  # or plt.show() would wait for a person
            yield


class _Caller(Caller):
    def give_up(self, message: str, traceback: str = "", unanswered: bool = False) -> NoReturn:
        __tracebackhide__ = True
        pytest.fail(message.replace("your notebook", SOLUTIONS))


class _Sandbox(Sandbox):
    def flag(self, reason: str) -> None:
        warnings.warn(f"The grader would ask for a review: {reason}", stacklevel=2)

    def note(self, text: str) -> None:
        print(f"Note: {text}")

    def show(self, picture: str) -> None:
        print("A picture would be shown in the report.")
