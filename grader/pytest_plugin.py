"""Lets plain `pytest` run a set's tests against its solutions.py, where a debugger can follow.

Every pytest run in the environment loads this. So it imports nothing of weight, and registers
nothing, until it meets a folder that holds an assignment.toml.
"""

from __future__ import annotations

import contextlib
import io
import os
import random
import sys
import time
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import pytest

from grader.errors import UserError

MARKERS = (
    "exercise(name, points=1): the exercise that this test earns points for",
    "public: students see this test's result at once",
)
#: What --doctest-modules must not import: none of these runs on its own.
NOT_TESTS = ("solutions.py", "alternatives.py", "mistakes.py", "data")
RETURNS_A_VALUE = "error::pytest.PytestReturnNotNoneWarning"
SETS = pytest.StashKey[dict[Path, "ProblemSet"]]()


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, Any]:
    """A set's conftest.py may be loaded before collection starts, and no hook surrounds that."""
    load = early_config.pluginmanager._importconftest

    def load_in_its_set(path: Path, *args: Any, **options: Any) -> ModuleType:
        try:
            own = _set_of(path, early_config)
        except UserError as error:
            raise pytest.UsageError(str(error)) from None
        with own.entered() if own else contextlib.nullcontext():
            return load(path, *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(early_config.pluginmanager, "_importconftest", load_in_its_set)
        return (yield)


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return (collection_path.name in NOT_TESTS and _is_set(collection_path.parent)) or None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    try:
        own = _set_of(collector.path, collector.config) if collector.parent else None
    except UserError as error:
        message = str(error)

        def refuse() -> NoReturn:
            raise collector.CollectError(message)

        collector.collect = refuse  # type: ignore[method-assign]
        own = None
    if not own:
        return (yield)
    if collector.parent is collector.session or collector.path == own.folder:
        own.register_fixtures(collector)
    with own.entered():
        return (yield)


def pytest_itemcollected(item: pytest.Item) -> None:
    if own := _set_of(item.path, item.config):
        own.mark(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, Any]:
    own = _set_of(item.path, item.config)
    with own.running(item) if own else contextlib.nullcontext():
        return (yield)


def _is_set(folder: Path) -> bool:
    return os.path.isfile(folder / "assignment.toml")


def _set_of(path: Path, config: pytest.Config) -> ProblemSet | None:
    if not (folder := next(filter(_is_set, (path, *path.parents)), None)):
        return None
    if SETS not in config.stash:
        config.stash[SETS] = {}
        for marker in MARKERS:
            config.addinivalue_line("markers", marker)
    if folder not in (sets := config.stash[SETS]):
        sets[folder] = ProblemSet(folder)
    return sets[folder]


class ProblemSet:
    def __init__(self, folder: Path) -> None:
        from grader.assignment import SOLUTIONS, load_assignment
        from grader.judge.seeding import case_seed

        self.folder, self._assignment = folder, load_assignment(folder)
        if not self._assignment.solutions:
            raise UserError(
                f"{folder} has no {SOLUTIONS}, which is what pytest runs a set's tests against. "
                "Write the answers there, or leave the set out with --ignore."
            )
        self._modules: dict[str, ModuleType] = {}
        self._seed = case_seed(self._assignment, "")
        self._sandbox = Sandbox()
        self._names = {path.stem for path in folder.iterdir() if _is_importable(path)}
        self._names = (self._names | {"reference"}) - sys.stdlib_module_names

    def register_fixtures(self, node: pytest.Collector) -> None:
        import numpy as np

        from grader.judge.layout import NotebookSet, laid_out
        from grader.judge.student import Student

        if isinstance(assignment := laid_out(self._assignment), NotebookSet):
            from grader.judge.rehearsal import register_fixtures

            register_fixtures(assignment, node)
            return

        def student() -> Student:
            self._sandbox.names = self._assignment.run_solutions()
            return Student(self._sandbox)  # type: ignore[arg-type]

        def solution() -> SimpleNamespace:
            return SimpleNamespace(**self._assignment.run_solutions())

        def sandbox() -> Sandbox:
            return self._sandbox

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
        from grader.judge.seeding import case_seed

        file = item.path.relative_to(self.folder).as_posix()
        self._seed = case_seed(self._assignment, f"{file}::{item.nodeid.partition('::')[2]}")
        self._sandbox.typed = None
        with self.entered():
            yield

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """The set's folder, imports and seed, none of which any other test gets to see."""
        import numpy as np

        from grader.judge.freshness import repeatable_generators, seed_globally

        with contextlib.ExitStack() as undo:
            undo.callback(random.setstate, random.getstate())
            undo.callback(np.random.set_state, np.random.get_state())
            seed_globally(self._seed)
            undo.enter_context(repeatable_generators())
            undo.enter_context(self._own_modules())
            patch = undo.enter_context(pytest.MonkeyPatch.context())
            patch.chdir(self.folder)
            roots = self.folder, self._assignment.reference.parent
            patch.setattr(sys, "path", [*map(str, roots), *sys.path])
            patch.setenv("MPLBACKEND", "agg")  # or plt.show() would wait for a person
            yield

    @contextlib.contextmanager
    def _own_modules(self) -> Iterator[None]:
        """Two sets may each have a test_stumps or a `reference`."""
        names = [name for name in list(sys.modules) if self._takes(name) or name in self._modules]
        others = {name: sys.modules.pop(name) for name in names}
        before = set(sys.modules)
        sys.modules.update(self._modules)
        try:
            yield
        finally:
            for name in sys.modules.keys() - before:
                file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                if self._takes(name) or (file and Path(file).is_relative_to(self.folder)):
                    self._modules[name] = sys.modules.pop(name)
            sys.modules.update(others)

    def _takes(self, module: str) -> bool:
        return module.partition(".")[0] in self._names


def _is_importable(path: Path) -> bool:
    return path.suffix == ".py" or (not path.name.startswith(".") and any(path.glob("*.py")))


class Sandbox:
    """The `sandbox` fixture, and the caller behind `student`. Values cross as for the judge."""

    #: Objects live as long as this process does.
    session = SimpleNamespace(generation=0)

    def __init__(self) -> None:
        self.names: dict[str, Any] = {}
        self.typed: io.StringIO | None = None
        self.printed, self.cpu_seconds = "", 0.0
        self._lent: dict[int | str, Any] = {}
        self._handles: dict[int | str, Any] = {}

    def type_in(self, *lines: object) -> None:
        self.typed = io.StringIO("".join(f"{line}\n" for line in lines))

    def flag(self, reason: str) -> None:
        warnings.warn(f"The grader would ask for a review: {reason}", stacklevel=2)

    def note(self, text: str) -> None:
        print(f"Note: {text}")

    def show(self, picture: str) -> None:
        print("A picture would be shown in the report.")

    def look_up(self, name: str) -> Any:
        from grader.judge.student import NOTHING

        return self._to_test(self.names[name]) if name in self.names else NOTHING

    def answer(self, name: str) -> Any:
        __tracebackhide__ = True
        if name not in self.names:
            self.give_up(f"`{name}` is missing: solutions.py does not define that name.")
        return self.look_up(name)

    def call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        return self.request("call", function, args, kwargs)

    def iterate(self, iterator: Any) -> Iterator[Any]:
        with contextlib.suppress(StopIteration):
            while True:
                yield self.request("next", iterator)

    def request(self, operation: str, *args: Any) -> Any:
        from grader.sandbox.guest.operations import OPERATIONS

        __tracebackhide__ = True
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdout", output := Echo())
            patch.setattr(sys, "stdin", self.typed or sys.stdin)
            copies, started = self._to_solution(args), time.process_time()
            try:
                value = OPERATIONS[operation](*copies)
            finally:
                self.printed, self.cpu_seconds = output.getvalue(), time.process_time() - started
        return self._to_test(value)

    def give_up(self, message: str) -> NoReturn:
        __tracebackhide__ = True
        pytest.fail(message)

    def _to_solution(self, value: Any) -> Any:
        from grader.judge.student import Handle, Misuse

        def stand_in(thing: Any) -> Any:
            if type(thing) is Handle:
                return self._lent[thing._key]
            if not callable(thing):
                raise Misuse(f"a test can pass data and functions, not a {type(thing).__name__}")
            return lambda *args, **kwargs: self._to_solution(
                thing(*self._to_test(args), **self._to_test(kwargs))
            )

        return _copy(value, stand_in)

    def _to_test(self, value: Any) -> Any:
        from grader.judge.student import Handle

        def stand_in(thing: Any) -> Any:
            self._lent[key := id(thing)] = thing
            handle = Handle(self, key, type(thing).__name__)  # type: ignore[arg-type]
            return self._handles.setdefault(key, handle)

        return _copy(value, stand_in)


def _copy(value: Any, stand_in: Any) -> Any:
    """Data as it would cross the sandbox's wall, with a `stand_in` for each other object."""
    from grader.sandbox.codec import Reference, decode, encode

    others: list[Any] = []

    def lend(thing: Any) -> Reference:
        others.append(stand_in(thing))
        return Reference(False, len(others) - 1, "")

    return decode(encode(value, lend), lambda reference: others[int(reference.key)])


class Echo(io.StringIO):
    """Passes on what it records, so that a debugger's prompt still shows."""

    def __init__(self) -> None:
        super().__init__()
        self._stdout = sys.stdout

    def write(self, text: str) -> int:
        print(text, end="", file=self._stdout, flush=True)
        return super().write(text)
