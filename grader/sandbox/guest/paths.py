"""Files as on the student's own machine. A path that only it has gives the file of that name."""

import builtins
import functools
import io
import os
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

#: The files of this run by lower-case name, and those that have stood in for another path.
known: dict[str, str] = {}
used: dict[str, str] = {}
_home = os.devnull


def install() -> None:
    builtins.open = io.open = _redirecting(io.open)  # pathlib and pandas come through these
    # numpy looks for the file before it opens it.
    np.lib._datasource.open = _redirecting(np.lib._datasource.open)
    for owner, name in (
        (os.path, "exists"),
        (os.path, "isfile"),
        (Path, "exists"),
        (Path, "is_file"),
    ):
        setattr(owner, name, _finding(getattr(owner, name)))
    for name in "chmod", "utime":
        setattr(os, name, _harmless_at_home(getattr(os, name)))


def offer(folder: str, names: list[str]) -> None:
    """Of two files with one name, the later counts."""
    global _home
    _home = folder
    known.update({os.path.basename(name).lower(): os.path.join(folder, name) for name in names})


def _redirecting(opener: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(opener)
    def open_here(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        try:
            return opener(file, mode, *args, **kwargs)
        except (FileNotFoundError, PermissionError):
            name = _name(file)
            if not mode.startswith("r") or name not in known:
                raise
        used[str(file)] = known[name]
        return opener(known[name], mode, *args, **kwargs)

    return open_here


def _finding(exists: Callable[..., bool]) -> Callable[..., bool]:
    def exists_here(path: Any, **options: Any) -> bool:
        if exists(path, **options):
            # It cannot be read. scikit-learn looks for it first, and can do without.
            return not str(path).startswith("/proc/self")
        is_foreign = bool(known and PureWindowsPath(str(path)).root) and not _is_at_home(path)
        return is_foreign and _name(path) in known

    return exists_here


def _harmless_at_home(change: Callable[..., None]) -> Callable[..., None]:
    """No file's mode or times can change, which must not stop shutil.copy."""

    def change_if_allowed(path: Any, *args: Any, **options: Any) -> None:
        try:
            change(path, *args, **options)
        except PermissionError:
            if isinstance(path, int) or not _is_at_home(os.path.realpath(path, strict=True)):
                raise

    return change_if_allowed


def _name(path: Any) -> str:
    return PureWindowsPath(str(path)).name.lower()


def _is_at_home(path: Any) -> bool:
    return f"{path}{os.sep}".startswith(_home + os.sep)
