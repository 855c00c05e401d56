"""Puts the redirects into their libraries, as each is imported. Outside a test they do nothing."""

import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from grader.judge.evaluation.provenance import current
from grader.judge.evaluation.redirects import REDIRECTS, Function, pandas_eval


@functools.cache
def install() -> None:
    """Call this before any test is imported: `from sympy import parse_expr` keeps what it gets."""
    sys.meta_path.insert(0, _Finder())
    for name in REDIRECTS.keys() & sys.modules.keys():
        _wrap(sys.modules[name])


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in REDIRECTS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: ModuleType) -> None:
                execute(module)
                _wrap(module)

            spec.loader.exec_module = execute_and_wrap  # type: ignore[method-assign]
        return spec


def _wrap(module: ModuleType) -> None:
    """Also where its library has taken the function over already, as into `sympy` itself."""
    package = module.__name__.partition(".")[0]
    family = [one for name, one in list(sys.modules.items()) if name.partition(".")[0] == package]
    for name, redirect in REDIRECTS[module.__name__].items():
        original = getattr(module, name)
        wrapper = _wrapper(original, redirect)
        if package == "pickle":  # it is pickled by this name, and not by that of `_pickle`
            wrapper.__module__ = package
        for relative in family:
            if getattr(relative, "__dict__", {}).get(name) is original:
                setattr(relative, name, wrapper)


def _wrapper(original: Function, redirect: Function) -> Function:
    @functools.wraps(original)
    def wrapper(*args: Any, **options: Any) -> Any:
        if test := current.get():
            return redirect(test, original, *args, **options)
        if redirect is pandas_eval:  # which looks for variables so many frames up
            options["level"] = options.get("level", 0) + 1
        return original(*args, **options)

    return wrapper
