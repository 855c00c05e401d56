"""Reading a path that only the student's own machine has gives the file of that name here."""

import builtins
import functools
import io
import os
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

#: The files of this run by lower-case name, and those that have stood in for another path.
known: dict[str, str] = {}
used: dict[str, str] = {}


def install() -> None:
    builtins.open = io.open = _redirecting(io.open)  # pathlib and pandas come through these
    # numpy looks for the file before it opens it.
    np.lib._datasource.open = _redirecting(np.lib._datasource.open)


def offer(folder: str, names: list[str]) -> None:
    """Of two files with one name, the later counts."""
    known.update({os.path.basename(name).lower(): os.path.join(folder, name) for name in names})


def _redirecting(opener: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(opener)
    def open_here(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        try:
            return opener(file, mode, *args, **kwargs)
        except (FileNotFoundError, PermissionError):
            name = PureWindowsPath(str(file)).name.lower()
            if not mode.startswith("r") or name not in known:
                raise
        used[str(file)] = known[name]
        return opener(known[name], mode, *args, **kwargs)

    return open_here
