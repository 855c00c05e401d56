"""The `student` fixture: the notebook's names, for a test in a file."""

from collections.abc import Callable, Iterator
from typing import Any

from grader.judge.caller import NOTHING, Caller
from grader.judge.cells.variables import Variables
from grader.judge.errors import MissingName
from grader.judge.lending import Misuse


class Student:
    """Has no attributes of its own, so no name of the student's can clash with one."""

    __caller: Caller
    __variables: Callable[[], Variables | None]

    def __init__(self, caller: Caller, variables: Callable[[], Variables | None]) -> None:
        """`variables` gives those of the current test, if it stands in the notebook."""
        vars(self).update(_Student__caller=caller, _Student__variables=variables)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Any:
        if (variables := self.__variables()) is None:
            return self.__caller.answer(name)
        if (value := variables.get(name)) is NOTHING:
            raise MissingName(f"name {name!r} is not defined", name=name)
        return value

    def __contains__(self, name: str) -> bool:
        variables = self.__variables()
        return variables.defines(name) if variables else self.__caller.look_up(name) is not NOTHING

    def __setattr__(self, name: str, value: Any) -> None:
        self.__changeable(name).assign(name, value)

    def __delattr__(self, name: str) -> None:
        self[name]  # which ends the test if there is nothing to delete
        self.__changeable(name).delete(name)

    def __iter__(self) -> Iterator[str]:
        raise TypeError("the notebook's names cannot be listed")

    def __changeable(self, name: str) -> Variables:
        if (variables := self.__variables()) is None:
            raise Misuse(f"a test cannot assign to student.{name}")
        return variables

    __setitem__ = __setattr__
    __delitem__ = __delattr__
