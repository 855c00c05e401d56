"""What a test can do to an object of the student's."""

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
    "array": np.asarray,
}
