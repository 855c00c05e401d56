"""The `student` of a test: the notebook's names, reached through the sandbox."""

import builtins
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from grader.sandbox.codec import Reference
from grader.sandbox.limits import Limits
from grader.sandbox.session import Lost, Raised, Session

#: After an exercise's first time-out its calls get little time, and after this many, none.
MAX_TIME_OUTS = 4
NOTHING = object()


class Forfeit(BaseException):
    """The test is lost whatever it does next: not even `pytest.raises(Exception)` catches this."""

    def __init__(self, message: str, traceback: str = "", unanswered: bool = False) -> None:
        self.message, self.traceback, self.unanswered = message, traceback, unanswered


class StudentError(Exception):
    """Student code raised. Each is also of its nearest built-in kind, for `pytest.raises`."""

    raised: Raised


@dataclass
class Attempt:
    """What one exercise has used and touched, in one state of the notebook."""

    names: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)
    lacks: set[tuple[str, str]] = field(default_factory=set)
    calls: int = 0
    time_outs: int = 0
    seconds: float = 0.0
    is_over_budget: bool = False


class Caller:
    """Carries one submission's requests into the sandbox, and remembers the current test's last."""

    def __init__(self, session: Session, limits: Limits) -> None:
        self.session, self._limits = session, limits
        self._named: dict[str, Handle] = {}
        self._named_generation = session.generation
        self.begin(Attempt(), 0)

    def begin(self, attempt: Attempt, seed: int) -> None:
        self.attempt = attempt
        self.typed: str | None = ""
        self.forfeit: Forfeit | None = None
        self.flags: list[str] = []
        self.last_call: tuple[str, tuple[Any, ...] | None, dict[str, Any]] | None = None
        self.returned: Any = NOTHING
        self.has_answered = False
        self._seed: int | None = seed
        self._callbacks: list[Callable[..., Any]] = []

    def look_up(self, name: str) -> Any:
        """The name's value, or NOTHING."""
        self.attempt.names.add(name)
        if self._named_generation != self.session.generation:
            self._named, self._named_generation = {}, self.session.generation
        value = self._named.get(name)
        if value is None:
            self.last_call, self.returned = (name, None, {}), NOTHING
            match self.request("get", name):
                case [Handle() as handle]:  # by name, it outlives a replaced process
                    value = self._named[name] = Handle(self, name, handle._type_name)
                case [value]:
                    self.returned, self.has_answered = value, True
                case _:
                    self.last_call = None
                    return NOTHING
        self.attempt.found.add(name)
        return value

    def call(self, function: "Handle", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.attempt.calls += 1
        self.last_call, self.returned = (function._label, args, kwargs), NOTHING
        self.returned = self.request("call", function, args, kwargs)
        return self.returned

    def request(self, operation: str, *args: Any) -> Any:
        attempt, limits = self.attempt, self._limits
        if attempt.time_outs >= MAX_TIME_OUTS:
            self.last_call = None
            self.give_up("Not run, because your code kept running out of time in this exercise.")
        if attempt.seconds > limits.total_seconds:
            attempt.is_over_budget, self.last_call = True, None
            self.give_up(f"Not run: this exercise has used all of its {limits.total_seconds:g} s.")
        seconds = limits.short_seconds if attempt.time_outs else limits.cell_seconds
        request, self._seed, self.typed = (self._seed, self.typed, operation, args), None, None
        used_before = self.session.seconds_used
        try:
            value = self.session.request(
                request, seconds, self._lend, self._borrow, self._call_back
            )
        except Lost as lost:
            how = lost.how
            if lost.out_of_time and attempt.time_outs:
                how = f"ran out of time again (after a first time-out, a call gets {seconds:g} s)"
            attempt.time_outs += lost.out_of_time
            self.give_up(f"Your code {how}.", lost.traceback)
        except Raised as raised:
            self._raise(raised)
        finally:
            attempt.seconds += self.session.seconds_used - used_before
        self.has_answered |= operation != "get"
        return value

    def give_up(self, message: str, traceback: str = "", unanswered: bool = False) -> NoReturn:
        self.forfeit = self.forfeit or Forfeit(message, traceback, unanswered)
        raise self.forfeit from None

    def _raise(self, raised: Raised) -> NoReturn:
        self.has_answered = True
        if raised.lack:
            self.attempt.lacks.add(raised.lack)
        if "NotImplementedError" in raised.kinds:
            hint = "Once you have written your answer, remove the `raise NotImplementedError` line."
            self.give_up(f"Your code reached the placeholder. {hint}", raised.traceback, True)
        if "SystemExit" in raised.kinds:
            self.give_up("Your code called exit() instead of returning.", raised.traceback)
        error = _error_type(next(filter(_is_built_in, raised.kinds), "Exception"))(
            raised.headline.partition(": ")[2]
        )
        error.raised = raised
        raise error from None

    def _lend(self, value: Any) -> Reference:
        if type(value) is Handle:
            if isinstance(value._key, int) and value._generation != self.session.generation:
                self.give_up("Not run, because it needs an object that an earlier crash destroyed.")
            return Reference(True, value._key, "")
        if not callable(value):
            raise Unsendable(f"a test can pass data and functions, not a {type(value).__name__}")
        self._callbacks.append(value)
        return Reference(False, len(self._callbacks) - 1, "")

    def _borrow(self, reference: Reference) -> "Handle":
        if type(reference.key) is not int or type(reference.type_name) is not str:
            raise ValueError("not a reference")
        return Handle(self, reference.key, reference.type_name[:60])

    def _call_back(self, key: Any, args: Any, kwargs: Any) -> tuple[Any, ...]:
        try:
            return "return", self._callbacks[key](*args, **kwargs)
        except AssertionError:
            raise  # a check, which the student's code must not get the chance to swallow
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            return "raise", kind.__name__, str(error)


class Unsendable(Exception):
    """A test's own mistake."""


class Student:
    """Has no attributes of its own, so no name of the student's can clash with one."""

    def __init__(self, caller: Caller) -> None:
        self.__caller = caller

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if (value := self.__caller.look_up(name)) is NOTHING:
            message = f"`{name}` is missing: your notebook does not define that name."
            self.__caller.give_up(message, unanswered=True)
        return value

    def __contains__(self, name: str) -> bool:
        return self.__caller.look_up(name) is not NOTHING


class Handle:
    """An object that stays in the sandbox. It has no say in comparisons, arithmetic or truth."""

    __slots__ = "_caller", "_generation", "_key", "_label", "_type_name"
    _caller: Caller
    _generation: int
    _key: int | str
    _label: str
    _type_name: str

    def __init__(self, caller: Caller, key: int | str, type_name: str) -> None:
        self._caller, self._generation = caller, caller.session.generation
        self._key, self._type_name = key, type_name
        self._label = key if isinstance(key, str) else f"<your {type_name}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._caller.call(self, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        # numpy would take an __array_interface__ as an address in the judge's own memory.
        if name.startswith("__"):
            raise AttributeError(name)
        value = self._caller.request("getattr", self, name)
        if type(value) is Handle:
            value._label = f"{self._label}.{name}"
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Handle.__slots__:
            object.__setattr__(self, name, value)
        else:
            self._caller.request("setattr", self, name, value)

    def __getitem__(self, key: Any) -> Any:
        return self._caller.request("getitem", self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._caller.request("setitem", self, key, value)

    def __len__(self) -> Any:
        return self._caller.request("len", self)

    def __iter__(self) -> Iterator[Any]:
        iterator = self._caller.request("iter", self)
        return iter(iterator.__next__, NOTHING)

    def __next__(self) -> Any:
        return self._caller.request("next", self)

    def __float__(self) -> Any:
        return self._caller.request("float", self)

    def __str__(self) -> Any:
        return self._caller.request("str", self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        array = self._caller.request("array", self)
        if type(array) is not np.ndarray or (array.dtype == object and array.ndim == 0):
            self._is_not_data()
        return np.asarray(array, dtype)

    def __bool__(self) -> bool:
        self._is_not_data()

    def __repr__(self) -> str:
        return f"<an object of type {self._type_name}>"

    def _is_not_data(self) -> NoReturn:
        self._caller.give_up(
            f"Your code gave an object of type {self._type_name} where a plain value is needed: "
            "a number, True or False, a list or an array."
        )


def _is_built_in(name: str) -> bool:
    kind = getattr(builtins, name, None)
    # These take special arguments, so their parents stand in for them.
    special = "Group" in name or (name.startswith("Unicode") and name != "UnicodeError")
    return isinstance(kind, type) and issubclass(kind, Exception) and not special


@functools.cache
def _error_type(name: str) -> type[StudentError]:
    kind = getattr(builtins, name)
    return StudentError if kind is Exception else type(name, (StudentError, kind), {})
