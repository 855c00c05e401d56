"""The fixtures that tests use, and the running of one test case."""

import contextlib
import io
import signal
import tempfile
import threading
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from grader.judge.caller import Caller
from grader.judge.comparisons import Comparison, watching
from grader.judge.freshness import repeatable_generators, seed_globally
from grader.judge.student import Student
from grader.judge.suite import Case


class Endless(BaseException):
    """The test's own code, not the student's, is taking too long."""


class Sandbox:
    """What a test can know of a call besides its value."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @property
    def cpu_seconds(self) -> float:
        """Of the last call, measured from outside."""
        return self._caller.session.cpu_seconds

    @property
    def printed(self) -> str:
        """By the last call."""
        return self._caller.session.printed

    def type_in(self, *lines: object) -> None:
        """Give replies to the `input()` calls that follow in this test."""
        self._caller.typed = "".join(f"{line}\n" for line in lines)

    def flag(self, reason: str) -> None:
        """Ask a person to look at this submission. The test goes on."""
        self._caller.flags.append(reason)

    def note(self, text: str) -> None:
        """Add a remark under the exercise in the report, whether or not the test passes."""
        self._caller.activity.notes.append(text)

    def show(self, picture: str) -> None:
        """The same for an SVG document."""
        self._caller.activity.pictures.append(picture)


class Plugin:
    caller: Caller
    case: Case
    #: The current test's last comparison that did not hold.
    comparison: Comparison | None = None

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @pytest.fixture(scope="session")
    def student(self) -> Student:
        return Student(self.caller)

    @pytest.fixture(scope="session")
    def sandbox(self) -> Sandbox:
        return Sandbox(self.caller)

    @pytest.fixture
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.case.seed)

    @pytest.fixture
    def tmp_path(self) -> Iterator[Path]:
        """pytest's own would keep a folder for each test of each submission."""
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)

    def run(self, case: Case, following: Case | None, seconds: float) -> BaseException | None:
        """None only if the test ran to its end. Fixtures that `following` shares stay set up.

        These are the hooks that pytest's own runner calls, without the reports that it builds from
        them: formatting one failure takes longer than grading a notebook.
        """
        self.case, self.comparison, item = case, None, case.item
        item._initrequest()
        seed_globally(case.seed)
        try:
            with cpu_limit(seconds):
                try:
                    case.hooks.pytest_runtest_setup(item=item)
                    case.hooks.pytest_runtest_call(item=item)
                finally:
                    next_item = following and following.item
                    case.hooks.pytest_runtest_teardown(item=item, nextitem=next_item)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return error
        return None

    def tear_down(self, case: Case) -> None:
        """Forget the fixtures that are still set up."""
        with contextlib.suppress(Exception):
            case.item.session._setupstate.teardown_exact(None)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except BaseException as error:
            # pytest records only Exceptions. After a CheckLost it would not set this up again.
            fixturedef.cached_result = None, fixturedef.cache_key(request), (error, None)
            raise

    @contextlib.contextmanager
    def judging(self, caller: Caller) -> Iterator[None]:
        self.caller = caller
        with (
            contextlib.chdir(self._folder),
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
            repeatable_generators(),
            watching(lambda comparison: setattr(self, "comparison", comparison)),
        ):
            # `return x == y` in place of an assert would pass everyone.
            warnings.simplefilter("error", pytest.PytestReturnNotNoneWarning)
            yield


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only it can take signals
        yield
        return
    signal.signal(signal.SIGVTALRM, _stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _stop(*_: object) -> None:
    raise Endless
