"""The two ways to adapt a library: give it a name, or give its function a keyword."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


def add_missing(owner: Any, **members: Any) -> None:
    """To a module or class."""
    known = {*dir(owner)}
    for name in members.keys() - known:
        setattr(owner, name, members[name])


def add_keyword(owner: Any, name: str, keyword: str, call: Callable[..., Any]) -> None:
    """Calls that pass the keyword go to `call(function, value, *args, **options)`."""
    function = getattr(owner, name)
    if keyword in inspect.signature(function).parameters:
        return

    @functools.wraps(function)
    def with_keyword(*args: Any, **options: Any) -> Any:
        if keyword in options:
            return call(function, options.pop(keyword), *args, **options)
        return function(*args, **options)

    setattr(owner, name, with_keyword)


def rename_keyword(owner: Any, name: str, old: str, new: str | None) -> None:
    """Without a new name, the keyword makes no difference any more."""

    def call(function: Callable[..., Any], value: Any, /, *args: Any, **options: Any) -> Any:
        return function(*args, **options, **({new: value} if new else {}))

    add_keyword(owner, name, old, call)
