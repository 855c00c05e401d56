"""Stands in for a sandbox's session. Values cross as they would, and a debugger can follow."""

import io
import sys
import time
from collections.abc import Callable
from typing import Any

import pytest

from grader.sandbox.guest.operations import OPERATIONS, outcome_of
from grader.sandbox.wire.codec import Borrow, Lend, Reference, decode, encode


class InProcess:
    #: Objects live as long as this process does, and no limit applies.
    generation, seconds_used = 0, 0.0

    def __init__(self) -> None:
        self.names: dict[str, Any] = {}
        self.printed, self.cpu_seconds = "", 0.0
        self._typed: io.StringIO | None = None
        self._lent: dict[int | str, Any] = {}
        self._operations = OPERATIONS | {
            "get": lambda name: [self.names[name]] if name in self.names else []
        }

    def request(
        self,
        operation: tuple[int | None, str | None, str, tuple[Any, ...]],
        seconds: float,
        lend: Lend,
        borrow: Borrow,
        call_back: Callable[..., tuple[Any, ...]],
        exact: bool,
    ) -> Any:
        def to_test(value: Any) -> Any:
            return decode(encode(value, self._lend), borrow)

        def to_solution(value: Any) -> Any:
            return decode(encode(value, lend), own)

        def own(reference: Reference) -> Any:
            if reference.in_sandbox:
                key = reference.key
                return self.names[key] if isinstance(key, str) else self._lent[key]
            return lambda *args, **kwargs: outcome_of(
                to_solution(call_back(reference.key, *to_test((args, kwargs))))
            )

        __tracebackhide__ = True
        _, typed, name, args = operation
        if typed is not None:
            self._typed = io.StringIO(typed) if typed else None
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdout", output := _Echo())
            patch.setattr(sys, "stdin", self._typed or sys.stdin)
            copies, started = to_solution(args), time.process_time()
            try:
                value = self._operations[name](*copies)
            finally:
                self.printed, self.cpu_seconds = output.getvalue(), time.process_time() - started
        return to_test(value)

    def _lend(self, value: Any) -> Reference:
        self._lent[id(value)] = value
        return Reference(True, id(value), type(value).__name__)


class _Echo(io.StringIO):
    """Passes on what it records, so that a debugger's prompt still shows."""

    def __init__(self) -> None:
        super().__init__()
        self._stdout = sys.stdout

    def write(self, text: str) -> int:
        print(text, end="", file=self._stdout, flush=True)
        return super().write(text)
