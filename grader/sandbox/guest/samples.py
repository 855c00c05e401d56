"""A quick sample of an object's content, which shows most changes in place."""

from collections import deque
from itertools import islice
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

SAMPLE = 32
SCALARS: frozenset[type] = frozenset({bool, int, float, complex, str, bytes, NoneType})
UNCHANGING: tuple[type, ...] = (
    *SCALARS,
    np.generic,
    range,
    ModuleType,
    FunctionType,
    BuiltinFunctionType,
)


def can_change(value: Any) -> bool:
    return not issubclass(type(value), UNCHANGING)


def sample_of(value: Any) -> Any:
    """It runs none of the student's code, and keeps none of their objects alive."""
    try:
        return _sample(value, depth=2)
    except (AttributeError, RuntimeError):  # no attributes, or a thread is changing it
        return None


def _sample(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind in SCALARS:
        return hash(value)
    if not depth:
        return id(value)
    if kind is np.ndarray:
        stride = value.size // SAMPLE or 1
        return value.shape, value.flat[::stride].tobytes()
    if issubclass(kind, dict):
        items = islice(dict.values(value), SAMPLE)
        return dict.__len__(value), [_sample(item, depth - 1) for item in items]
    for container in list, tuple, set, deque:
        if issubclass(kind, container):
            items = islice(container.__iter__(value), SAMPLE)
            return container.__len__(value), [_sample(item, depth - 1) for item in items]
    if depth == 1 or issubclass(kind, type):
        return id(value)
    return _sample(object.__getattribute__(value, "__dict__"), depth)
