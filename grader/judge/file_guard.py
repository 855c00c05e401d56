"""Keeps a test in the notebook to its own folder, as it may hand a student's text to a library.

An audit hook is a backstop and no sandbox: it does not see what compiled code does.
"""

import contextlib
import functools
import os
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REFUSED = re.compile(
    r"(subprocess|socket|ctypes|pty|urllib|sqlite3|webbrowser)\.|os\.(system|exec|fork|kill|.*spawn)"
)
#: How many of each event's first arguments are paths that it changes.
CHANGES = {
    **{f"os.{name}": 1 for name in "remove rmdir mkdir truncate chmod chown utime".split()},
    **{f"os.{name}": 2 for name in "rename link symlink".split()},
    "shutil.rmtree": 1,
}
READS = "open", "os.listdir", "os.scandir"
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
#: What libraries ask of the machine: its time zones and its number of cores.
FACTS = "/usr/share/zoneinfo", "/sys/fs/cgroup", "/sys/devices/system/cpu"


@dataclass(frozen=True)
class Guard:
    home: Path
    may_read: Callable[[Path], bool]

    def allows(self, event: str, args: tuple[Any, ...]) -> bool:
        if event in CHANGES:
            return all(_real(one).is_relative_to(self.home) for one in args[: CHANGES[event]])
        if event not in READS:
            return False
        path = _real(args[0] or ".")
        if path.is_relative_to(self.home) or path == Path(os.devnull):
            return True
        if event == "open" and (args[2] & WRITING or path.is_dir()):  # as a `dir_fd` leads anywhere
            return False
        return is_library(path) or self.may_read(path)


current: ContextVar[Guard | None] = ContextVar("guard", default=None)


@contextlib.contextmanager
def within(guard: Guard | None) -> Iterator[Guard | None]:
    """None is for the judge's own work. Gives the guard that was in force."""
    if guard:
        _install()
    outer = current.get()
    token = current.set(guard)
    try:
        yield outer
    finally:
        current.reset(token)


@functools.cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if (guard := current.get()) and (event in READS or event in CHANGES or REFUSED.match(event)):
        with within(None):
            if not (is_import(sys._getframe(1)) or guard.allows(event, args)):
                raise PermissionError(
                    f"a test may use only its own folder and files ({event} is refused)"
                )


def is_import(frame: Any) -> bool:
    """Whether a library is being loaded, or is counting the threads of those that are."""
    if frame.f_globals.get("__name__") in ("importlib._bootstrap_external", "threadpoolctl"):
        return True
    while caller := frame.f_back:
        if frame.f_code.co_name == "<module>" and "importlib" in caller.f_code.co_filename:
            return is_library(_real(frame.f_code.co_filename))
        frame = caller
    return False


def _real(path: Any) -> Path:
    return Path(os.path.realpath(f"/dev/fd/{path}" if isinstance(path, int) else os.fsdecode(path)))


def is_library(path: Path) -> bool:
    return any(path.is_relative_to(root) for root in _libraries())


@functools.cache
def _libraries() -> set[Path]:
    roots = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    return {_real(root) for root in (*roots, *FACTS, Path(__file__).parents[1])}
