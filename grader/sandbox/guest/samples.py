"""A quick sample of an object's content, which shows most changes in place."""

from collections import deque
from itertools import islice
from types import BuiltinFunctionType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

SAMPLE, SMALL_ARRAY = 32, 4096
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


def may_hide_a_change(value: Any) -> bool:
    """Whether something can be assigned into it that its sample would not show."""
    if type(value) is np.ndarray:
        return bool(value.size > SMALL_ARRAY or value.dtype.hasobject)
    return type(value) is not np.random.Generator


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
        is_small = value.size <= SMALL_ARRAY
        return value.shape, (value if is_small else value.flat[:: value.size // SAMPLE]).tobytes()
    if issubclass(kind, dict):
        items = islice(dict.values(value), SAMPLE)
        return dict.__len__(value), [_sample(item, depth - 1) for item in items]
    for container in list, tuple, set, deque:
        if issubclass(kind, container):
            items = islice(container.__iter__(value), SAMPLE)
            return container.__len__(value), [_sample(item, depth - 1) for item in items]
    if depth == 1 or issubclass(kind, type):
        return id(value)
    attributes = object.__getattribute__(value, "__dict__")
    if kind.__module__.startswith("pandas") and "_mgr" in attributes:
        # A table keeps its manager when it gets other labels or another column.
        manager = attributes["_mgr"]
        return id(manager), [*map(id, manager.axes)], [*map(id, manager.blocks[:SAMPLE])]
    return _sample(attributes, depth)
