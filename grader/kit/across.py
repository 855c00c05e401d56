"""Python's own questions about an object, put to the sandbox if that is where the object is."""

import builtins
from collections.abc import Callable
from typing import Any

__all__ = ["callable", "dir", "hasattr", "hash", "isinstance", "issubclass", "repr", "type", "vars"]


def _across(builtin: Callable[..., Any]) -> Callable[..., Any]:
    def ask(*given: Any) -> Any:
        args: list[Any] = [builtins.type if one is type else one for one in given]
        for one in args:
            if builtins.hasattr(builtins.type(one), "in_sandbox_"):
                return one.in_sandbox_(builtin, *args)
        return builtin(*args)

    return ask


callable, dir, hasattr, hash, isinstance, issubclass, repr, type, vars = (
    _across(getattr(builtins, name)) for name in __all__
)
