"""A notebook set's tests, each run against the notebook as it stands at the test's place."""

import contextlib
import inspect
import math
import random
import re
import sys
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

from grader.assignment import HIDDEN
from grader.judge import fence
from grader.judge.caller import Attempt, Forfeit, StudentError
from grader.judge.examination import Examination, Sitting
from grader.judge.findings import cell_defining
from grader.judge.places import Places
from grader.judge.plugin import Plugin, Sandbox
from grader.judge.sharing import SharingCaller, SharingStudent
from grader.judge.suite import Case
from grader.judge.verdicts import Verdict
from grader.kit import Wrong, across
from grader.kit.wrong import split_message
from grader.sandbox.launcher import SandboxError
from grader.submission import Cell, Flag

NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:float|u?int|str_)\d*\(([^()]*)\))")


class PartlyRight(Wrong):
    def __init__(self, points: float, out_of: float) -> None:
        super().__init__(f"This check gives your answer {points:g} of {out_of:g} points.")
        self.share = points / out_of


class SharingSandbox(Sandbox):
    _caller: SharingCaller

    @property
    def cpu_seconds(self) -> float:
        with fence.within(None):
            return super().cpu_seconds

    def library(self, name: str) -> Any:
        """The sandbox's own copy of a module or a part of one, such as "os.path.isfile"."""
        return self._caller.request("library", name)

    def allow_operators(self, *with_data: str) -> None:
        """Let the student's objects do arithmetic and be compared, among themselves.

        The operators that are named, such as "*" or "in", may also show them the test's values.
        """
        self._caller.operators |= {"", *with_data}

    def patch(self, target: str, *args: Any, **options: Any) -> AbstractContextManager[Any]:
        """As `unittest.mock.patch`, for the student's code. `__main__` is the notebook."""
        place, _, name = target.rpartition(".")
        owner = SharingStudent(self._caller) if place == "__main__" else self.library(place)
        return self.patch_object(owner, name, *args, **options)

    @contextlib.contextmanager
    def patch_object(self, owner: Any, name: str, *args: Any, **options: Any) -> Iterator[Any]:
        from unittest import mock

        original = getattr(owner, name)
        with mock.patch.object(SimpleNamespace(it=original), "it", *args, **options) as new:
            setattr(owner, name, new)
            try:
                yield new
            finally:
                setattr(owner, name, original)

    def hint(self, text: str) -> None:
        """A remark for the report, if this test fails."""
        self._caller.hints.append(text)

    def shows(self, value: Any, wanted: str, options: int = 0) -> None:
        """As a doctest: what was printed since the last such check, and then the value."""
        import doctest

        printed, text = (
            self._caller.printed.getvalue(),
            "" if value is None else f"{across.repr(value)}\n",
        )
        self._caller.printed.seek(0)
        self._caller.printed.truncate()
        printed += "\n" * bool(printed and not text and not printed.endswith("\n"))
        wanted = NUMPY_SCALAR.sub(r"\1\2", wanted and f"{wanted}\n")
        for shown in printed + text, text:  # a stray print costs nothing
            if doctest.OutputChecker().check_output(
                wanted, NUMPY_SCALAR.sub(r"\1\2", shown), options
            ):
                return
        message = f"From your result the check got {(printed + text).strip()[:500] or 'nothing'}."
        raise Wrong(message, wanted.strip() or "nothing")

    def credit(self, value: Any, out_of: float) -> None:
        """If the value is a number below `out_of`, the test earns that many points, or none."""
        is_number = type(value) in (int, float) or isinstance(value, np.integer | np.floating)
        if is_number and not value >= out_of and not math.isclose(max(value, 0), out_of):
            raise PartlyRight(float(value) if value > 0 else 0.0, out_of)


class SharingPlugin(Plugin):
    caller: SharingCaller
    is_proven = is_rehearsal = False

    @pytest.fixture
    def student(self) -> SharingStudent:
        return SharingStudent(self.caller)

    @pytest.fixture
    def sandbox(self) -> SharingSandbox:
        return SharingSandbox(self.caller)

    @pytest.fixture
    def tmp_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=Path.cwd()))

    def _may_read(self, path: Path) -> bool:
        """A hidden file only if the set's own code names it, or a student could choose it."""
        for entry in self._folder.glob("data/*"):
            if path.is_relative_to(entry.resolve()):
                return True
        for entry in self._folder.glob(f"{HIDDEN}/*"):
            if path.is_relative_to(entry.resolve()):
                modules = [*self._folder.glob("data/*.py"), *self._folder.glob(f"{HIDDEN}/*.py")]
                texts = [module.read_text("utf-8", "replace") for module in modules]
                return entry.name in "".join([inspect.getsource(self.case.item.obj), *texts])
        return False

    def run(self, case: Case, following: Case | None, seconds: float) -> BaseException | None:
        with (
            beside_the_data(self._folder, self.caller),
            fence.within(fence.Fence(Path.cwd(), self._may_read)),
        ):
            error = super().run(case, None, seconds)
        self.caller.attempt.notes += self.caller.hints if error else []
        if isinstance(error, AssertionError) and not self.caller.attempt.names:
            return Forfeit(split_message(error)[0] or "Your notebook does not pass this check.")
        if not error or isinstance(error, AssertionError | StudentError | SandboxError | Forfeit):
            return error
        # Such tests raise any exception to say that an answer is wrong.
        is_sound = self.is_proven or type(error) is Exception
        is_verdict = isinstance(error, Exception) and not isinstance(error, ImportError)
        if self.is_rehearsal or (is_sound and is_verdict):
            stop = Wrong(f"The check stopped with {type(error).__name__}: {error}")
            return stop if self.caller.attempt.names else Forfeit(str(stop))
        return error


@contextlib.contextmanager
def beside_the_data(folder: Path, caller: SharingCaller) -> Iterator[None]:
    """A test's surroundings: a fresh folder with the set's files, and seeds that reach across."""

    def reaching(seed: Callable[..., None]) -> Callable[..., None]:
        def seed_both(*args: Any, **options: Any) -> None:
            seed(*args, **options)
            caller.is_seeded |= sys._getframe(1).f_globals["__name__"] != "grader.judge.freshness"

        return seed_both

    modules = set(sys.modules)
    with (
        tempfile.TemporaryDirectory() as home,
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(caller.printed),
    ):
        paths = [*folder.glob("data/*"), *folder.glob(f"{HIDDEN}/*")]
        for name, path in {path.name: path for path in paths}.items():
            Path(home, name).symlink_to(path)
        patch.chdir(home)
        patch.setattr(sys, "path", [home, *sys.path])
        patch.setattr(sys, "dont_write_bytecode", True)
        for module in random, np.random:
            patch.setattr(module, "seed", reaching(module.seed))
        try:
            yield
        finally:
            sys.path_importer_cache.pop(home, None)
            for name in sys.modules.keys() - modules:
                if home in str(getattr(sys.modules[name], "__spec__", "")):
                    del sys.modules[name]


class PlacedExamination(Examination):
    """Public tests have a pass over the notebook to themselves, before any hidden input."""

    _caller: SharingCaller
    _plugin: SharingPlugin
    caller_type = SharingCaller

    def __init__(self, *parts: Any, places: Places) -> None:
        super().__init__(*parts)
        self.places, self._cells = places, places.cells
        self._plugin.is_proven = self._is_proven

    def sit(self, cases: Iterable[Case]) -> dict[str, Sitting]:
        cases = list(cases)
        sittings = {case.exercise: Sitting() for case in cases}
        cases.sort(key=lambda case: (not case.public, self.places.of(case.exercise) or math.inf))
        with self._plugin.judging(self._caller):
            for case in cases:
                sitting = sittings[case.exercise]
                [verdict] = self._verdicts([case], sitting.attempt)
                sitting.verdicts += _parts(case, verdict)
                if verdict.failure and case.points:
                    self._explain(sitting)
            for name, sitting in sittings.items():
                if sitting.lost and (flag := self._doubt(name, sitting)):
                    sitting.verdicts[0][1].flags.append(flag)
        return sittings

    def _verdicts(self, cases: list[Case], attempt: Attempt) -> Generator[Verdict, None, None]:
        for case in cases:
            go_to(self.places.of(case.exercise), self._cells, self._caller)
            yield from super()._verdicts([case], attempt)

    def _doubt(self, name: str, sitting: Sitting) -> Flag | None:
        """Whether the marks may have been lost to the order of the cells."""
        cells, fix = self._cells, f"Look at the answer to {name}."
        if self.places.is_lost(name):
            for used in sitting.attempt.found:
                last = cell_defining(used, cells, in_code=True)
                if last and cell_defining(used, cells[: last - 1], in_code=True):
                    return Flag(f"It is unclear which `{used}` answers {name}.", fix)
        blank = [case for case, verdict in sitting.verdicts if verdict.unanswered and case.points]
        if blank and self.places.of(name):
            go_to(None, cells, self._caller)
            if not any(one.failure for one in super()._verdicts(blank, Attempt(time_outs=1))):
                return Flag(f"The answer to {name} seems to stand below its checks.", fix)
        return None


def go_to(place: int | None, cells: Sequence[Cell], caller: SharingCaller) -> None:
    caller.history = [cell.source for cell in cells[: place and place - 1] if cell.kind == "code"]
    caller.session.advance((place, 0, 0) if place else None)


def _parts(case: Case, verdict: Verdict) -> list[tuple[Case, Verdict]]:
    """A test that gives partial credit is a check that passed and one that failed."""
    if not (isinstance(verdict.error, PartlyRight) and verdict.error.share):
        return [(case, verdict)]
    earned = case.points * verdict.error.share
    rest = replace(case, label="the rest", points=case.points - earned)
    return [(replace(case, label="in part", points=earned), Verdict()), (rest, verdict)]
