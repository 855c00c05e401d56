"""A stand-in for `google.colab`, whose calls do nothing."""

import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any

PARTS = "auth data_table drive files output patches runtime userdata widgets".split()


class Inert(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *_, **__: {} if name == "upload" else None


def install() -> None:
    if not find_spec("google"):  # protobuf and others share this namespace
        sys.modules["google"] = ModuleType("google")
        sys.modules["google"].__path__ = []
    for name in ["google.colab", *(f"google.colab.{part}" for part in PARTS)]:
        parent, _, child = name.rpartition(".")
        __import__(parent)
        sys.modules[name] = Inert(name)
        sys.modules[name].__path__ = []
        setattr(sys.modules[parent], child, sys.modules[name])
