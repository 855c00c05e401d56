"""Values as short Python text that a student can read, and paste if they are small."""

import reprlib
from typing import Any

import numpy as np

from grader.judge.student import Handle

MAX_SHOWN = 40


class _Short(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 3
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = MAX_SHOWN
        self.maxstring = self.maxother = self.maxlong = 200

    def repr1(self, value: Any, level: int) -> str:
        if isinstance(value, Handle):
            return repr(value)
        if isinstance(value, np.ndarray):
            return self._array(value, level)
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, tuple):
            value = tuple(value)
        if isinstance(value, int) and value.bit_length() > 4000:
            return f"<a number of {value.bit_length()} bits>"
        return "<a function>" if callable(value) else super().repr1(value, level)

    def _array(self, array: np.ndarray, level: int) -> str:
        if array.size <= 2 * MAX_SHOWN and max(array.shape, default=0) <= MAX_SHOWN:
            return f"np.array({self.repr1(array.tolist(), level)})"
        first = ", ".join(self.repr1(value, 0) for value in array.flat[:6])
        return f"<array of shape {array.shape} that begins {first}, ...>"


def show(value: Any) -> str:
    text = _Short().repr(value)
    return text if len(text) <= 2000 else f"{text[:2000]} ..."


def show_call(name: str, args: tuple[Any, ...] | None, kwargs: dict[str, Any]) -> str:
    if args is None:
        return name
    named = [f"{key}={show(value)}" for key, value in kwargs.items()]
    return f"{name}({', '.join([*map(show, args), *named])})"
