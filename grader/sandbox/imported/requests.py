"""What the tests of a notebook set can do besides: they share variables and objects with it."""

import functools
import pkgutil
import random
from collections.abc import Callable, ItemsView, KeysView
from typing import Any

import numpy as np

from grader.sandbox.imported import mirror


class Sharing:
    def __init__(self, namespace: dict[str, Any], lent: dict[int, Any]) -> None:
        self._namespace, self._lent = namespace, lent
        self.operations: dict[str, Callable[..., Any]] = {
            "defines": namespace.__contains__,
            "variable": namespace.__getitem__,
            "assign": namespace.__setitem__,
            "delete": namespace.__delitem__,
            "library": self._library,
            "keep": self._keep,
            "refill": mirror.refill,
            "draw as": _draw_as,
            "compare": _compare,
        }

    def run(self, operation: Callable[..., Any], args: Any, keys: list[int]) -> tuple[Any, ...]:
        """The value, its key if it can change, and those of the shared values that have."""
        before = {key: mirror.snapshot(self._lent[key]) for key in keys}
        value = operation(*args)
        shared = {key: self._lent[key] for key in keys}
        changed = {key: one for key, one in shared.items() if mirror.snapshot(one) != before[key]}
        if isinstance(value, KeysView):  # which would arrive as a list, and so equal no set
            return dict.fromkeys(value), "keys", changed
        if isinstance(value, ItemsView):
            return dict(value), "items", changed
        key = self._keep(value) if mirror.can_change(value) else None
        return None if key in shared else value, key, changed

    def _keep(self, value: Any) -> int:
        self._lent[id(value)] = value
        return id(value)

    def _library(self, name: str) -> Any:
        found = pkgutil.resolve_name(name)
        if found is exec or found is eval:
            return functools.partial(lambda code: found(code, self._namespace))
        return found


def _draw_as(python: Any, numpy: Any) -> None:
    random.setstate(python)
    np.random.set_state(numpy)


def _compare(comparison: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    for side in left, right:
        try:
            equals_anything = (side == object()) is True
        except Exception:
            continue
        if equals_anything:
            raise TypeError(f"a {type(side).__name__} is equal to everything")
    return comparison(left, right)
