"""Which statement bound which name, to tell what else in a notebook an answer depends on."""

import ast
import builtins
import dis
import errno
import re
import socket
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import PureWindowsPath
from types import CodeType, ModuleType, NoneType
from typing import Any

import numpy as np

from grader.sandbox.guest import paths
from grader.sandbox.guest.statements import altered_by
from grader.sandbox.limits import Step

#: Something that the student had and this machine lacks: its kind (see `lack_behind`) and its name.
Lack = tuple[str, str]

UNCHANGING = (int, float, str, np.generic, ModuleType, NoneType)
#: Values that consult no global when they are used.
INERT = (int, float, str, np.generic, np.ndarray, ModuleType)
UNBOUND = object()
READS, MENTIONS = attrgetter("reads"), attrgetter("mentions")
RETIRED = re.compile(
    r"`np\.\w+` was (removed|a deprecated)|module .numpy. has no attribute .(trapz|in1d)"
)
NEEDS_A_KERNEL = re.compile(r"name '(Out|_\d+)'|no running event loop|cannot cache function")


class TimeLimit(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""

    #: The library that was being imported at the time.
    importing: str | None = None


@dataclass
class Statement:
    step: Step
    syntax: ast.stmt
    code: CodeType
    lack: Lack | None

    @cached_property
    def reads(self) -> set[str]:
        return set(_names(self.code, ("LOAD_GLOBAL", "LOAD_NAME")))

    @property
    def mentions(self) -> set[str]:
        """All that it reads and more, without decoding any bytecode, which is slow."""
        return {name for code in _nested(self.code) for name in code.co_names}


@dataclass(frozen=True)
class Binding:
    statement: Statement
    replaces: bool = False
    is_callable: bool = False
    is_inert: bool = False


class History:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._before = dict(namespace)
        self._bindings: dict[str, list[Binding]] = defaultdict(list)
        self._lacking: dict[ast.stmt, Statement] = {}
        #: The first tries of those that were run again.
        self._retried: list[Statement] = []
        #: The last cell that Jupyter, too, would have left at an error.
        self._abandoned: int | None = None

    def record(
        self, step: Step, syntax: ast.stmt, code: CodeType, error: BaseException | None
    ) -> None:
        before, now = self._before, dict(self._namespace)
        self._before = now
        statement = Statement(step, syntax, code, lack_behind(error) or self._disorder(error))
        if "upload" in code.co_names and "google.colab" in sys.modules and len(paths.known) > 1:
            statement.lack = statement.lack or ("upload", "")
        if syntax in self._lacking:
            self._retried.append(self._lacking[syntax])
        changed = [name for name, value in now.items() if before.get(name, UNBOUND) is not value]
        if step[0] == self._abandoned and not statement.lack:
            spoilt = (name for name in changed if before.get(name) is not None)
            statement.lack = next((("below an error", name) for name in spoilt), None)
        if error and (not statement.lack or statement.lack[0] == "order"):
            self._abandoned = step[0]
        if statement.lack:
            self._lacking[syntax] = statement
        for name in [*changed, *before.keys() - now.keys()]:
            value = now.get(name)
            replaces = (name in before or name in vars(builtins)) and not self._repeats(
                name, syntax
            )
            binding = Binding(statement, replaces, callable(value), issubclass(type(value), INERT))
            self._bindings[name].append(binding)
        for name in altered_by(syntax):
            self._bindings[name].append(Binding(statement, replaces=True))
        if error:  # what it would have bound or filled depends on it too
            filled = [name for name in statement.reads if type(now.get(name)) in (list, dict, set)]
            for name in [*_names(code, ("STORE_NAME",)), *filled, *_wildcard(code)]:
                self._bindings[name].append(Binding(statement))

    def rebindings(self, answers: Iterable[str]) -> list[tuple[Step, str]]:
        """Where an answer, or something it uses, was rebound after the last answer was defined."""
        definitions = {name: last for name in answers if (last := self._definition(name))}
        if not definitions:
            return []
        defined = max(statement.step for statement in definitions.values())

        def rebound(uses: Callable[[Statement], set[str]]) -> dict[Step, str]:
            used = {name for statement in definitions.values() for name in uses(statement)}
            return {
                binding.statement.step: name
                for name in sorted(self._reach(used, False, uses) | definitions.keys())
                for binding in self._bindings[name]
                if binding.replaces and binding.statement.step > defined
            }

        return sorted(rebound(READS).items()) if rebound(MENTIONS) else []

    def lacks(self, answers: Iterable[str]) -> list[Lack]:
        """What was lacking for the statements that the answers depend on."""
        if not self._lacking:
            return []
        names = self._reach(answers, through_data=True)
        if any(name not in self._namespace and name not in vars(builtins) for name in names):
            names.add("*")
        statements = [binding.statement for name in names for binding in self._bindings[name]]
        # A line that was run again may have changed an object, as `x = rng.normal()` does.
        objects = {name for name in names if _can_change(self._namespace.get(name))}
        statements += [one for one in self._retried if objects & self._reach(one.reads, False)]
        lacks = {statement.lack for statement in statements if statement.lack}
        # A name that never came to be is the student's own slip, and no matter of order.
        return sorted(lack for lack in lacks if lack[0] != "order" or lack[1] in self._namespace)

    def _disorder(self, error: BaseException | None) -> Lack | None:
        """A missing name, unless a line above was meant to define it."""
        name = error.name if isinstance(error, NameError) else None
        return ("order", name) if name and not self._bindings[name] else None

    def _repeats(self, name: str, syntax: ast.stmt) -> bool:
        """A function that is pasted twice changes nothing."""
        earlier = self._bindings[name][-1:] if isinstance(syntax, ast.FunctionDef) else []
        return any(
            one.is_callable and ast.dump(one.statement.syntax) == ast.dump(syntax)
            for one in earlier
        )

    def _definition(self, name: str) -> Statement | None:
        """Where the name last became a function or, if it never was one, an object."""
        bindings = self._bindings[name]
        functions = [binding for binding in bindings if binding.is_callable]
        found = functions or [binding for binding in bindings[-1:] if not binding.is_inert]
        return found[-1].statement if found else None

    def _reach(
        self,
        start: Iterable[str],
        through_data: bool,
        uses: Callable[[Statement], set[str]] = READS,
    ) -> set[str]:
        reached, pending = set(), list(start)
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                for binding in self._bindings[name]:
                    if through_data or not binding.is_inert:
                        pending.extend(uses(binding.statement))
        return reached


def lack_behind(error: BaseException | None) -> Lack | None:
    for _ in range(5):  # libraries wrap the error that matters
        match error:
            case None:
                break
            case ImportError() if error.name:
                missing = isinstance(error, ModuleNotFoundError)
                return "module" if missing else "version", error.name
            case ImportError() if error.__cause__ is None and error.__context__ is None:
                return "import", ""
            case TimeLimit(importing=str(module)):
                return "slow import", module
            case PermissionError() | OSError(errno=errno.EXDEV | errno.ENOSYS):
                return "forbidden", ""
            case AttributeError() if RETIRED.search(str(error)):
                return "version", "numpy"
            case NameError() | RuntimeError() if NEEDS_A_KERNEL.match(str(error)):
                return "kernel", ""
            case FileNotFoundError():
                # numpy gives the name in its message only.
                path = error.filename or str(error).removesuffix(" not found.")
                return "file", PureWindowsPath(str(path)).name
            case socket.gaierror() | OSError(errno=errno.ENETUNREACH):
                return "network", ""
        error = error.__cause__ or error.__context__
    return None


def _can_change(value: Any) -> bool:
    return not (callable(value) or issubclass(type(value), UNCHANGING))


def _names(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    for part in _nested(code):
        yield from (op.argval for op in dis.get_instructions(part) if op.opname in operations)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _wildcard(code: CodeType) -> set[str]:
    """Holds "*" after `from module import *`, which could have bound any name."""
    return {"*"} if ("*",) in code.co_consts else set()
