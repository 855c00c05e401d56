"""Stops a test that would run a student's code here by a way that has no redirect.

This guards against an author's oversight. The kernel's confinement is what holds the judge.
"""

import ast
import contextlib
import functools
import sys
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from grader.judge import file_guard
from grader.judge.caller import Caller
from grader.judge.evaluation import redirects
from grader.judge.evaluation.provenance import Provenance, RunningTest, current, running

EVENTS = {"compile", "marshal.loads", "exec", "function.__new__", "pickle.find_class"}
#: These only parse, or run code that they or the author have written.
CODE_WRITERS = tuple(
    f"{name}."
    for name in """
        _pytest ast attr collections dataclasses enum grader.assignment grader.judge.cells
        grader.kit grader.syntax importlib inspect mpmath numpy scipy sklearn sympy.physics
        sympy.polys sympy.utilities.lambdify traceback typing unittest.mock
    """.split()
)
REASON = (
    "A check would have run the answer's text or pickle outside the sandbox, so it was stopped."
)


@contextlib.contextmanager
def watching_over(provenance: Provenance, caller: Caller, module: ModuleType) -> Iterator[None]:
    """For the time of one test, which is in that module."""
    if provenance.may_evaluate:  # a hook slows the whole process down, and cannot be removed
        _install()
        vars(module).setdefault("eval", redirects.evaluate)
    with running(RunningTest(provenance, caller)):
        yield


@functools.cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event not in EVENTS or not (test := current.get()):
        return
    frame = sys._getframe(1)
    with running(None), file_guard.within(None):
        is_refused = _is_refused(test, event, args, frame)
    if is_refused:
        test.caller.flags.append(REASON)
        test.caller.give_up(REASON)


def _is_refused(test: RunningTest, event: str, args: tuple[Any, ...], frame: FrameType) -> bool:
    if event == "pickle.find_class":
        return not file_guard.is_import(frame)
    if f"{frame.f_globals.get('__name__')}.".startswith(CODE_WRITERS):
        return False
    if file_guard.is_import(frame):
        return False
    if event in ("compile", "marshal.loads"):
        test.has_foreign_code |= not test.is_authors(_text(args[0]), frame)
        return False
    return test.has_foreign_code


def _text(source: Any) -> str:
    if isinstance(source, ast.AST):
        return ast.dump(source)
    return source if isinstance(source, str) else bytes(source).decode(errors="backslashreplace")
