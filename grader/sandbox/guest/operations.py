"""What a test can do to an object of the student's."""

import builtins
import operator
from collections.abc import Callable
from typing import Any

import numpy as np


class NotAFunction(Exception):
    """Unlike a TypeError, no test can be expecting this."""


def _call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not callable(function):
        raise NotAFunction
    return function(*args, **kwargs)


def _array(value: Any) -> np.ndarray:
    if getattr(value, "requires_grad", None) is True:  # which PyTorch refuses to convert
        value = value.detach()
    is_symbolic_number = getattr(value, "is_number", None) is True and value.is_real
    return np.asarray(float(value) if is_symbolic_number else value)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": _call,
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "isinstance": isinstance,
    "len": len,
    "iter": iter,
    "next": next,
    "str": str,
    "float": float,
    "array": _array,
}


def outcome_of(reply: tuple[Any, ...]) -> Any:
    """What a test's own function returned or raised, when the student's code called it."""
    if reply[0] == "raise":
        raise getattr(builtins, reply[1], Exception)(reply[2])
    return reply[1]
