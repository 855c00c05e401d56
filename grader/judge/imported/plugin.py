"""Runs one imported test, in a folder of its own."""

import contextlib
import inspect
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from grader.assignment import HIDDEN
from grader.judge.caller import CheckLost, StudentError
from grader.judge.imported import fence
from grader.judge.imported.caller import SharingCaller
from grader.judge.imported.fixtures import SharingSandbox
from grader.judge.imported.handles import SharingStudent
from grader.judge.plugin import Plugin
from grader.judge.suite import Case
from grader.kit import Wrong
from grader.kit.wrong import split_message
from grader.sandbox.host.launcher import SandboxError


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
        self.caller.activity.notes += self.caller.hints if error else []
        if isinstance(error, AssertionError) and not self.caller.activity.names:
            return CheckLost(split_message(error)[0] or "Your notebook does not pass this check.")
        if not error or isinstance(error, AssertionError | StudentError | SandboxError | CheckLost):
            return error
        # Such tests raise any exception to say that an answer is wrong.
        is_sound = self.is_proven or type(error) is Exception
        is_verdict = isinstance(error, Exception) and not isinstance(error, ImportError)
        if self.is_rehearsal or (is_sound and is_verdict):
            stop = Wrong(f"The check stopped with {type(error).__name__}: {error}")
            return stop if self.caller.activity.names else CheckLost(str(stop))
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
