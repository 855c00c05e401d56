"""Carries a test's requests into the sandbox, and keeps each exercise within its time."""

import builtins
import functools
import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from grader.judge.student import NOTHING, Handle, Misuse
from grader.sandbox.host.notebook import too_slow
from grader.sandbox.host.session import Lost, Raised, Session
from grader.sandbox.limits import Limits
from grader.sandbox.wire.codec import Reference
from grader.sandbox.wire.incidents import MOST_RECORDS, Incident

#: After an exercise's first time-out its calls get little time, and after this many, none.
MAX_TIME_OUTS = 4
REMEMBERED_CALLS = 8


class CheckLost(BaseException):
    """The test is lost whatever it does next: not even `pytest.raises(Exception)` catches this."""

    def __init__(self, message: str, traceback: str = "", unanswered: bool = False) -> None:
        self.message, self.traceback, self.unanswered = message, traceback, unanswered


class StudentError(Exception):
    """Student code raised. Each is also of its nearest well-known kind, for `pytest.raises`."""

    raised: Raised


@dataclass
class Activity:
    """What one exercise has used and touched, in one state of the notebook."""

    names: set[str] = field(default_factory=set)
    #: Those of the names that the notebook has, in the order of their first use.
    found: dict[str, None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    #: Of its calls, and of the statements that its answers depend on.
    incidents: dict[Incident, None] = field(default_factory=dict)
    #: The first few values that it has read, or got from a call without input.
    values: list[Any] = field(default_factory=list)
    #: The types of the objects that it has held behind handles.
    types: set[str] = field(default_factory=set)
    has_answered: bool = False
    has_given_input: bool = False
    #: Whether a call met a limit, or ended the process.
    was_cut_short: bool = False
    time_outs: int = 0
    seconds: float = 0.0
    #: A lower limit for each call, where no score is at stake.
    patience: float = math.inf
    is_over_budget: bool = False


@dataclass
class Call:
    """Without `args`, the reading of a variable."""

    name: str
    args: tuple[Any, ...] | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    returned: Any = NOTHING


class Caller:
    #: Whether values keep types such as `np.float64` on their way in.
    is_exact = False
    handle_type = Handle

    def __init__(self, session: Session, limits: Limits, functions: Collection[str]) -> None:
        """`functions` are the names that the tests call."""
        self.session, self._limits, self._functions = session, limits, functions
        self._handles: dict[int | str, Handle] = {}
        self._generation = session.generation
        self._callbacks: list[Callable[..., Any]] = []
        self.begin(Activity(), 0)

    def begin(self, activity: Activity, seed: int) -> None:
        """Start a test."""
        self.activity = activity
        self.typed: str | None = ""
        self.loss: CheckLost | None = None
        self.flags: list[str] = []
        self.calls: deque[Call] = deque(maxlen=REMEMBERED_CALLS)
        self._seed: int | None = seed

    def turn_to(self, session: Session) -> None:
        self.session, self._handles, self._generation = session, {}, session.generation

    def answer(self, name: str) -> Any:
        value = self.look_up(name)
        if value is NOTHING:
            message = f"`{name}` is missing: your notebook does not define that name."
            self.give_up(message, unanswered=True)
        if name in self._functions and type(value) is not Handle:
            self.give_up(f"`{name}` should be a function, but is not.", unanswered=value is None)
        return value

    def look_up(self, name: str) -> Any:
        """The name's value, or NOTHING."""
        self.activity.names.add(name)
        value = self._current_handles().get(name)
        if value is None:
            match self.request("get", name):
                case [Handle() as handle]:  # by name, it outlives a replaced process
                    value = self._current_handles()[name] = Handle(self, name, handle._type_name)
                case [value]:
                    self.calls.append(Call(name, returned=value))
                    self._note_value(value)
                case _:
                    return NOTHING
        self.activity.found[name] = None
        is_function = name in self._functions and type(value) is Handle
        self.activity.has_answered |= not is_function
        return value

    def call(self, function: Handle, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.activity.has_given_input |= bool(args or kwargs)
        self.calls.append(call := Call(function._label, args, kwargs))
        call.returned = self.request("call", function, args, kwargs)
        if not self.activity.has_given_input:
            self._note_value(call.returned)
        return call.returned

    def iterate(self, iterator: Handle) -> Iterator[Any]:
        """All of an iterator's items share one limit, which covers what they cost the judge."""
        spent, allowed = 0.0, self._seconds_for_a_call()
        while spent < allowed:
            before = self.activity.seconds + time.thread_time()
            try:
                item = self.request("next", iterator)
            except StopIteration:
                return
            spent += self.activity.seconds + time.thread_time() - before
            yield item
        self.activity.time_outs += 1
        self.give_up(f"Your code {too_slow(self._limits)}: it keeps yielding values.")

    def request(self, operation: str, *args: Any) -> Any:
        activity, session, total = self.activity, self.session, self._limits.total_seconds
        if activity.time_outs >= MAX_TIME_OUTS:
            self._not_run("your code kept running out of time in this exercise")
        if activity.seconds > total:
            activity.is_over_budget = True
            self._not_run(f"this exercise has used all of its {total:g} s")
        seconds, used_before = self._seconds_for_a_call(), session.seconds_used
        request, self._seed, self.typed = (self._seed, self.typed, operation, args), None, None
        try:
            value = session.request(
                request, seconds, self._lend, self._borrow, self._call_back, self.is_exact
            )
        except Lost as lost:
            how = lost.how
            if lost.out_of_time and activity.time_outs:
                how = f"ran out of time again (after a first time-out, a call gets {seconds:g} s)"
            activity.time_outs += lost.out_of_time
            activity.was_cut_short = True
            self._note_incident(lost.raised)
            self.give_up(f"Your code {how}.", lost.raised.traceback if lost.raised else "")
        except Raised as raised:
            self._raise(raised, operation)
        finally:
            activity.seconds += session.seconds_used - used_before
        activity.has_answered |= operation != "get"
        return value

    def give_up(self, message: str, traceback: str = "", unanswered: bool = False) -> NoReturn:
        self.loss = self.loss or CheckLost(message, traceback, unanswered)
        raise self.loss from None

    def _not_run(self, because: str) -> NoReturn:
        self.calls.clear()
        self.give_up(f"Not run, because {because}.")

    def _seconds_for_a_call(self) -> float:
        limits, activity = self._limits, self.activity
        return min(
            activity.patience, limits.short_seconds if activity.time_outs else limits.cell_seconds
        )

    def _note_incident(self, raised: Raised | None) -> None:
        if raised and len(self.activity.incidents) < MOST_RECORDS:
            self.activity.incidents[raised.incident._replace(running=0)] = None

    def _note_value(self, value: Any) -> None:
        if len(self.activity.values) < REMEMBERED_CALLS:
            self.activity.values.append(value)

    def _raise(self, raised: Raised, operation: str) -> NoReturn:
        self.activity.has_answered = True
        self._note_incident(raised)
        if "NotImplementedError" in raised.kinds:
            hint = "Once you have written your answer, remove the `raise NotImplementedError` line."
            self.give_up(f"Your code reached the placeholder. {hint}", raised.traceback, True)
        if "NotAFunction" in raised.kinds:
            self.give_up("Your answer should be a function, but is not.", unanswered=True)
        if "SystemExit" in raised.kinds:
            self.give_up("Your code called exit() instead of returning.", raised.traceback)
        # Anywhere else, a StopIteration would quietly end the test's own loop, such as a map().
        kinds = [name for name in raised.kinds if name != "StopIteration" or operation == "next"]
        error = self._error_type(kinds)(raised.headline.partition(": ")[2])
        error.raised = raised
        raise error from None

    def _error_type(self, kinds: list[str]) -> type[StudentError]:
        return _error_type(next((name for name in kinds if name in KINDS), "Exception"))

    def _current_handles(self) -> dict[int | str, Handle]:
        if self._generation != self.session.generation:
            self._handles, self._generation = {}, self.session.generation
        return self._handles

    def _lend(self, value: Any) -> Reference:
        if isinstance(value, Handle):
            if isinstance(value._key, int) and value._generation != self.session.generation:
                self._not_run("it needs an object that an earlier crash destroyed")
            return Reference(True, value._key, "")
        if not callable(value):
            raise Misuse(f"a test can pass data and functions, not a {type(value).__name__}")
        self._callbacks.append(value)
        return Reference(False, len(self._callbacks) - 1, "")

    def _borrow(self, reference: Reference) -> Any:
        if type(reference.key) is not int or type(reference.type_name) is not str:
            raise ValueError("not a reference")
        handle = self.handle_type(self, reference.key, reference.type_name[:60])
        if len(self.activity.types) < 100:
            self.activity.types.add(handle._type_name)
        return self._current_handles().setdefault(reference.key, handle)

    def _call_back(self, key: Any, args: Any, kwargs: Any) -> tuple[Any, ...]:
        self.activity.has_answered = True
        try:
            return "return", self._callbacks[key](*args, **kwargs)
        except AssertionError:
            raise  # a check, which the student's code must not get the chance to swallow
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            return "raise", kind.__name__, str(error)


#: The exceptions that keep their kind. Groups and Unicode errors take special arguments.
KINDS: dict[str, type] = {
    name: kind
    for name, kind in (vars(builtins) | {"LinAlgError": np.linalg.LinAlgError}).items()
    if isinstance(kind, type) and issubclass(kind, Exception)
    if "Group" not in name and UnicodeError not in kind.__bases__
}


@functools.cache
def _error_type(name: str) -> type[StudentError]:
    return StudentError if name == "Exception" else type(name, (StudentError, KINDS[name]), {})
