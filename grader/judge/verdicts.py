"""What the end of a test means: whose fault it was, and how to say so without the test's source."""

import re
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import pytest

from grader.judge.kit import TooSlow
from grader.judge.plugin import Endless
from grader.judge.showing import show, show_call
from grader.judge.student import NOTHING, Caller, Handle, StudentError
from grader.judge.suite import Case
from grader.result import Failure
from grader.sandbox.launcher import SandboxError
from grader.submission import Flag

#: What a sound test raises when it is given a value of a kind or shape that it did not expect.
SURPRISES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, StopIteration)
#: The same, from a value that is very large or very deep.
EXCESSES = (MemoryError, RecursionError, Endless)
RELATIONS = {
    "==": "equal to",
    "is": "equal to",
    "!=": "different from",
    "is not": "different from",
    "<": "less than",
    "<=": "at most",
    ">": "greater than",
    ">=": "at least",
    "in": "in",
    "not in": "absent from",
}
NUMPY_COMPARISON = re.compile(r"<function (?:allclose|isclose|array_equal) at \w+>\((.*)\)$", re.M)


class BrokenTest(Exception):
    """Our fault, so the submission gets no score at all."""


@dataclass
class Verdict:
    failure: Failure | None = None
    flags: list[Flag] = field(default_factory=list)
    #: The answer is missing, or is still the placeholder.
    unanswered: bool = False


def verdict_on(
    case: Case,
    error: BaseException | None,
    caller: Caller,
    comparison: tuple[str, Any, Any] | None,
    is_proven: bool,
) -> Verdict:
    """`is_proven` says that the set's solutions pass this test."""
    flags = [Flag(reason, f"Look at the answer to {case.exercise}.") for reason in caller.flags]
    if isinstance(error, SandboxError):
        raise error
    if error is None and caller.forfeit is None:
        return Verdict(None, flags)
    wanted = traceback = ""
    if caller.forfeit:
        message, traceback = caller.forfeit.message, caller.forfeit.traceback
    elif isinstance(error, StudentError):
        message, traceback = f"Your code raised {error.raised.headline}", error.raised.traceback
    elif isinstance(error, AssertionError):
        message, wanted = _assertion(error, comparison, caller.returned)
    elif isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        message = "This check was skipped, so it earns no points."
        flags.append(Flag(f"A check of {case.exercise} was skipped.", f"See {case.item.nodeid}."))
    elif isinstance(error, pytest.fail.Exception) and caller.has_answered:
        message = re.sub(r"^DID NOT RAISE.*?(\w+)'?>?$", r"Your code should raise \1.", str(error))
    elif caller.has_answered and _may_be_the_answers_fault(error):
        message = f"What came back is not of the kind or shape that was asked for ({error})."
        if isinstance(error, EXCESSES):
            message = "What came back is too large to check."
        if isinstance(error, Endless) or not (is_proven or _is_clearly_unfit(error, caller)):
            reason = f"A check of {case.exercise} stopped with {type(error).__name__}."
            fix = (
                f"See whether {case.item.nodeid} is at fault. A solutions.py would prove it sound."
            )
            flags.append(Flag(reason, fix))
    else:
        raise BrokenTest(f"{case.item.nodeid} is broken: {_headline(error)}") from error
    if isinstance(error, TooSlow):
        return Verdict(Failure(message), flags)
    call = show_call(*caller.last_call) if caller.last_call else ""
    returned = "" if caller.returned is NOTHING else show(caller.returned)
    if caller.returned is None and not caller.forfeit and call.endswith(")"):
        message += " Your function returned nothing. Is a `return` missing?"
    failure = Failure(message[:4000], call, returned, wanted, traceback)
    return Verdict(failure, flags, bool(caller.forfeit and caller.forfeit.unanswered))


def _assertion(
    error: AssertionError, comparison: tuple[str, Any, Any] | None, returned: Any
) -> tuple[str, str]:
    """The author's message and what was wanted. The rest of pytest's text quotes the test."""
    text = str(error)
    own_words = re.split(r"(?:^|\n)assert ", text)[0].strip()
    if own_words:
        wanted = str(getattr(error, "wanted", ""))
        if comparison and comparison[0] == "==" and comparison[1] is returned:
            wanted = show(comparison[2])
        return own_words, wanted
    if comparison and comparison[0] in RELATIONS:
        operator, left, right = comparison
        relation = RELATIONS[operator]
        if relation == "equal to" and right is returned:
            left, right = right, left
        if left is returned:
            prefix = "" if relation == "equal to" else f"a value that is {relation} "
            return "That is not the right result.", prefix + show(right)
        return f"From your result the check got {show(left)}.", f"{relation} {show(right)}"
    if compared := NUMPY_COMPARISON.search(text):
        return "Your result differs from the right one.", f"these to agree: {compared[1]}"
    return "Your result does not pass this check.", ""


def _may_be_the_answers_fault(error: BaseException | None) -> bool:
    is_misspelt = isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
    return isinstance(error, SURPRISES + EXCESSES) and not is_misspelt


def _is_clearly_unfit(error: BaseException | None, caller: Caller) -> bool:
    parts = caller.returned if isinstance(caller.returned, tuple | list) else [caller.returned]
    no_data = any(part is None or part is NOTHING or isinstance(part, Handle) for part in parts)
    return no_data or any(word in str(error) for word in ("unpack", "broadcast", "not callable"))


def _headline(error: BaseException | None) -> str:
    if isinstance(error, pytest.FixtureLookupError):
        return f"there is no fixture {error.argname!r}"
    return f"{type(error).__name__}: {error}"[:300]
