"""What an imported test holds: handles that do more than the usual ones, and `student`."""

import contextlib
import operator
import pkgutil
import sys
import types
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from grader.judge.student import Handle, Student

if TYPE_CHECKING:
    from grader.judge.imported.caller import SharingCaller

SYMBOLS = dict(
    zip(
        "add sub mul matmul truediv floordiv mod pow and or xor".split(),
        "+ - * @ / // % ** & | ^".split(),
        strict=True,
    )
)
#: The special attributes that are forwarded. numpy would take some others for addresses.
SPECIAL = {
    f"__{name}__"
    for name in """
        doc name qualname module version dict wrapped code bases mro annotations defaults
        init call str repr len iter next
    """.split()
}
#: Classes such as that of generators, which their own name does not lead to.
NAMELESS = {kind: f"types:{name}" for name, kind in vars(types).items() if isinstance(kind, type)}


class Shared(Handle):
    """A handle that also forwards `with`, truth and, if the test allows it, operators."""

    __slots__ = ()
    __array_ufunc__ = None
    _caller: "SharingCaller"

    def in_sandbox_(self, function: Callable[..., Any], *args: Any) -> Any:
        return self._caller.request("call", function, args, {})

    def __getattribute__(self, name: str) -> Any:
        if name in SPECIAL:
            return self._caller.request("getattr", self, name)
        return super().__getattribute__(name)

    def __delattr__(self, name: str) -> None:
        self.in_sandbox_(delattr, self, name)

    def __delitem__(self, key: Any) -> None:
        self.in_sandbox_(operator.delitem, self, key)

    def __bool__(self) -> bool:
        return self.in_sandbox_(bool, self) is True

    def __contains__(self, item: Any) -> bool:
        if self.in_sandbox_(hasattr, self, "__contains__") is not True:
            return item in iter(self)  # as Python does, and the item stays here
        self._caller.require_operators("" if isinstance(item, Shared) else "in")
        return self.in_sandbox_(operator.contains, self, item) is True

    def __int__(self) -> Any:
        return self.in_sandbox_(int, self)

    def __enter__(self) -> Any:
        return self._caller.request("getattr", self, "__enter__")()

    def __exit__(self, *_: object) -> None:
        """The test's own exceptions are not for the student's code to see, or to swallow."""
        self._caller.request("getattr", self, "__exit__")(None, None, None)

    def __hash__(self) -> int:
        return hash(self._type_name)


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Shared, Any], Any]:
    def forward(self: Shared, other: Any) -> Any:
        is_equality = compare in (operator.eq, operator.ne)
        if is_equality and (self._type_name.startswith("class ") or name_of(other)):
            return compare(self.in_sandbox_(operator.is_, self, other) is True, True)
        if not isinstance(other, Shared):  # the wanted value stays here
            return NotImplemented
        if is_equality and other is self:
            return compare is operator.eq
        self._caller.require_operators()
        return self._caller.request("compare", compare, self, other)

    return forward


def _operation(
    function: Callable[..., Any], symbol: str = "", order: int = 1
) -> Callable[..., Any]:
    def forward(self: Shared, *other: Any) -> Any:
        has_data = not all(isinstance(one, Shared) for one in other)
        self._caller.require_operators(symbol if has_data else "")
        return self.in_sandbox_(function, *(self, *other)[::order])

    return forward


for _name in "eq ne lt le gt ge".split():
    setattr(Shared, f"__{_name}__", _comparison(getattr(operator, _name)))
for _name, _symbol in SYMBOLS.items():
    setattr(Shared, f"__{_name}__", _operation(getattr(operator, f"__{_name}__"), _symbol))
    setattr(Shared, f"__r{_name}__", _operation(getattr(operator, f"__{_name}__"), _symbol, -1))
for _name in "neg pos abs invert".split():
    setattr(Shared, f"__{_name}__", _operation(getattr(operator, _name)))


def name_of(thing: Any) -> str | None:
    """The name by which the sandbox finds its own copy of a library's class or function."""
    if thing is ...:
        return "builtins:Ellipsis"
    if isinstance(thing, Handle) or not callable(thing):
        return None
    module = getattr(thing, "__module__", None) or "numpy"  # whose ufuncs may name none
    name = f"{module}:{getattr(thing, '__qualname__', '')}"
    with contextlib.suppress(AttributeError, ValueError):
        if module in sys.modules and "grader" not in module and pkgutil.resolve_name(name) is thing:
            return name
    return NAMELESS.get(thing) if isinstance(thing, type) else None


class SharingStudent(Student):
    """A test can also assign and delete names, and can use them as keys."""

    _Student__caller: "SharingCaller"

    def __getitem__(self, name: str) -> Any:
        return self._Student__caller.answer(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._Student__caller.request("assign", name, value)

    def __delattr__(self, name: str) -> None:
        self[name]  # which ends the test if there is nothing to delete
        self._Student__caller.request("delete", name)
        self._Student__caller.deleted.add(name)

    def __contains__(self, name: str) -> bool:
        return self._Student__caller.defines(name)

    def __iter__(self) -> Iterator[str]:
        raise TypeError("the notebook's names cannot be listed")

    __setitem__ = __setattr__
    __delitem__ = __delattr__
