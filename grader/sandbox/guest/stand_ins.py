"""Stand-ins for what notebooks written for otter and nbgrader import to check themselves."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader.sandbox.imported import nose


class Notebook:
    """`check`, `export` and the rest do nothing: the judge does the checking."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *_, **__: None


def install() -> None:
    for name, content in ("otter", {"Notebook": Notebook}), ("nose", {"tools": nose}):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(content, __path__=[], __spec__=ModuleSpec(name, None))
    sys.modules["nose.tools"] = nose
