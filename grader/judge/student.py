"""What a test holds: the notebook's names, and handles on the objects that stay in the sandbox."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

if TYPE_CHECKING:
    from grader.judge.caller import Caller

NOTHING = object()


class Misuse(Exception):
    """A test's own mistake."""


class Student:
    """Has no attributes of its own, so no name of the student's can clash with one."""

    __caller: "Caller"

    def __init__(self, caller: "Caller") -> None:
        vars(self)["_Student__caller"] = caller

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.__caller.answer(name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise Misuse(f"a test cannot assign to student.{name}")

    def __contains__(self, name: str) -> bool:
        return self.__caller.look_up(name) is not NOTHING


class Handle:
    """An object that stays in the sandbox. It has no say in comparisons, arithmetic or truth."""

    __slots__ = "_caller", "_generation", "_key", "_label", "_type_name"

    def __init__(self, caller: "Caller", key: int | str, type_name: str) -> None:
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
        if isinstance(value, Handle):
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
        return self._caller.iterate(self._caller.request("iter", self))

    def __next__(self) -> Any:
        return self._caller.request("next", self)

    def __float__(self) -> Any:
        return self._caller.request("float", self)

    def __str__(self) -> Any:
        return self._caller.request("str", self)

    def __instancecheck__(self, value: Any) -> bool:
        return type(value) is Handle and self._caller.request("isinstance", value, self) is True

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
