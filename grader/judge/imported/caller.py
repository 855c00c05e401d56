"""How a notebook set's tests reach the notebook: nearly as if they were cells of it."""

import builtins
import io
import random
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.judge.caller import KINDS, Activity, Call, Caller, StudentError
from grader.judge.imported import fence
from grader.judge.imported.handles import Shared, name_of
from grader.judge.student import NOTHING, Handle
from grader.sandbox.imported import mirror
from grader.sandbox.wire.codec import Reference

MAX_SHARED = 8
NO_OPERATORS = "Your code gave an object where a plain value is needed."
#: The classes that arrive as themselves.
CLASSES = {kind.__name__: kind for kind in (bool, int, float, complex, str, list, tuple, dict, set)}


class SharingCaller(Caller):
    is_exact = True
    handle_type = Shared
    #: The text of the code cells that have run.
    history: Sequence[str] = ()

    def begin(self, activity: Activity, seed: int) -> None:
        super().begin(activity, seed)
        self._seed = None  # the notebook's draws go on
        #: The latest values that can change in place, by their key in the sandbox.
        self._shared: dict[int, tuple[Any, bytes]] = {}
        self._errors: dict[tuple[str, ...], type[StudentError]] = {}
        self._draws: bytes | None = None
        self.deleted: set[str] = set()
        self.hints: list[str] = []
        #: By the test and by the code that it calls.
        self.printed = io.StringIO()
        #: Those that may meet data. "" stands for all that are used among handles.
        self.operators: set[str] = set()
        self.is_seeded = False
        self._fence: fence.Fence | None = None

    def look_up(self, name: str) -> Any:
        is_defined = self.defines(name)
        if name in self.deleted and not is_defined:
            raise NameError(f"name {name!r} is not defined")
        recent = dict(zip(("_i", "_ii", "_iii"), reversed(self.history), strict=False))
        if not is_defined or name in ("In", *recent):
            return {"In": ["", *self.history, ""], **recent}.get(name, NOTHING)
        self.activity.found[name] = None
        if isinstance(value := self.request("variable", name), Handle):
            value._label = name
        else:
            self.calls.append(Call(name, returned=value))
        return value

    def defines(self, name: str) -> bool:
        self.activity.names.add(name)
        return self._ask("defines", name) is True

    def request(self, operation: str, *args: Any) -> Any:
        """What either side has changed in place since the last request, the other sees too."""
        for key, (value, seen) in list(self._shared.items()):
            if mirror.snapshot(value) != seen:
                self._ask("refill", Reference(True, key, ""), value)
                self._remember(key, value)
        if self.is_seeded:
            draws = random.getstate(), np.random.get_state()
            if self._draws != (now := mirror.snapshot(draws)):
                self._draws = now
                self._ask("draw as", *draws)
        if operation == "call":
            function, given, named = args
            args = function, [*map(self._share, given)], {k: self._share(named[k]) for k in named}
        elif operation in ("assign", "setattr"):
            args = *args[:-1], self._share(args[-1])
        shared = dict(self._shared)
        self.session.printed = ""
        try:
            reply = self._ask("shared", operation, args, list(shared))
        except StudentError as error:
            if operation == "next" and "StopIteration" in error.raised.kinds:
                raise self._error_type(error.raised.kinds)() from None
            raise
        finally:
            sys.stdout.write(self.session.printed)  # which a test may be capturing
        return self._received(reply, shared)

    def require_operators(self, with_data: str = "") -> None:
        if with_data not in self.operators:
            self.give_up(NO_OPERATORS + f" The check uses `{with_data}` on it." * bool(with_data))

    def _ask(self, operation: str, *args: Any) -> Any:
        self._fence = fence.current.get()
        with fence.within(None):
            return super().request(operation, *args)

    def _call_back(self, key: Any, args: Any, kwargs: Any) -> tuple[Any, ...]:
        with fence.within(self._fence):
            return super()._call_back(key, args, kwargs)

    def _received(self, reply: Any, shared: dict[int, tuple[Any, bytes]]) -> Any:
        try:
            value, key, changed = reply
            for changed_key, new in changed.items():
                old = shared[changed_key][0]
                mirror.refill(old, new if mirror.can_change(new) else None)
                self._remember(changed_key, old)
            if key in ("keys", "items"):
                return dict.keys(value) if key == "keys" else dict.items(value)
            if key is not None:
                self._remember(key, value := shared[key][0] if key in shared else value)
        except Exception:
            self.give_up("Your code changed a value in place in a way that cannot be followed.")
        return value

    def _share(self, value: Any) -> Any:
        if not mirror.can_change(value):
            return value
        known = [key for key, (shared, _) in self._shared.items() if shared is value]
        key = known[0] if known else self._ask("keep", value)
        self._remember(key, value)
        return Reference(True, key, "")

    def _remember(self, key: int, value: Any) -> None:
        self._shared.pop(key, None)
        self._shared[key] = value, mirror.snapshot(value)
        if len(self._shared) > MAX_SHARED:
            del self._shared[next(iter(self._shared))]

    def _lend(self, value: Any) -> Reference:
        if isinstance(value, Reference):
            return value
        name = name_of(value)
        return Reference(True, name, "") if name else super()._lend(value)

    def _borrow(self, reference: Reference) -> Any:
        match str(reference.type_name).split()[:30]:
            case ["ellipsis"]:
                return ...
            case ["class", name, *_] if name in CLASSES or name in KINDS:
                return getattr(builtins, name, KINDS.get(name))
            case ["class", *lineage] if "Exception" in lineage:
                return self._error_type(lineage)
        return super()._borrow(reference)

    def _error_type(self, kinds: list[str]) -> type[StudentError]:
        """The notebook's own exceptions keep their names and bases, so a test can catch them."""
        if not kinds or len(kinds) > 30 or kinds[0] in KINDS or not kinds[0].isidentifier():
            return super()._error_type(kinds)
        if (key := tuple(kinds)) not in self._errors:
            self._errors[key] = type(kinds[0], (self._error_type(kinds[1:]),), {})
        return self._errors[key]
