"""Keeps two copies of a value alike, one on each side, as if they were one object."""

from collections import deque
from typing import Any

import numpy as np

from grader.sandbox.wire import codec, frames


def can_change(value: Any) -> bool:
    is_container = isinstance(value, list | dict | set | deque | np.ndarray)
    return (is_container and not codec.is_students(value)) or frames.is_table(value)


def snapshot(value: Any) -> bytes:
    return codec.encode(value, lambda part: codec.Reference(True, id(part), ""), exact=True)


def refill(old: Any, new: Any) -> None:
    """Give `old` the content of `new`, in place."""
    if isinstance(old, np.ndarray):
        old.shape = new.shape
        old[...] = new
    elif isinstance(old, list | deque):
        old.clear()
        old.extend(new)
    elif isinstance(old, dict | set):
        old.clear()
        old.update(new)
    else:
        old._update_inplace(new)
