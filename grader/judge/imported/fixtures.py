"""What the `sandbox` fixture offers an imported test."""

import contextlib
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any

import numpy as np

from grader.judge.imported import fence
from grader.judge.imported.caller import SharingCaller
from grader.judge.imported.handles import SharingStudent
from grader.judge.plugin import Sandbox
from grader.kit import Wrong, across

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

    def file(self, name: str) -> str | io.BytesIO:
        """For a library to read: the test's own file of that name, or else the notebook's."""
        if os.path.exists(name):
            return name
        return io.BytesIO(self.library("pathlib.Path")(name).read_bytes())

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
