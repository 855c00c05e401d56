"""Lets `plt.gca()` in a test file mean the student's plot."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from grader.judge.caller import Caller


@contextlib.contextmanager
def current_figures(caller: Caller, folder: Path) -> Iterator[None]:
    """Only for the set's own code, and only while it has no figure of its own."""
    if not (pyplot := sys.modules.get("matplotlib.pyplot")):
        yield
        return
    own_figures = pyplot.get_fignums

    def theirs(name: str, ours: Callable[..., Any]) -> Callable[..., Any]:
        def current(*args: Any, **options: Any) -> Any:
            is_a_test = Path(sys._getframe(1).f_code.co_filename).is_relative_to(folder)
            if not is_a_test or own_figures():
                return ours(*args, **options)
            caller.activity.names.add("plt")
            return caller.apply(f"matplotlib.pyplot:{name}")

        return current

    with pytest.MonkeyPatch.context() as patch:
        for name in "gca", "gcf", "get_fignums":
            patch.setattr(pyplot, name, theirs(name, getattr(pyplot, name)))
        yield
