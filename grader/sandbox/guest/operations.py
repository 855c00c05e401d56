"""What a test can do to an object of the student's."""

import builtins
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


class NotAFunction(Exception):
    """Unlike a TypeError, no test can be expecting this."""


def _call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not callable(function):
        raise NotAFunction
    return function(*args, **kwargs)


def _is_sparse(value: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and sparse.issparse(value))


def _length(value: Any) -> Any:
    return value.shape[0] if _is_sparse(value) else len(value)


def _array(value: Any) -> np.ndarray:
    if _is_sparse(value):
        value = value.toarray()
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
    "len": _length,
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
