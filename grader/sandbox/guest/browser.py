"""Stand-ins for what needs a browser: `google.colab` does nothing, and progress bars are text."""

import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import tqdm

PARTS = "auth data_table drive files output patches runtime userdata widgets".split()


class Inert(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *_, **__: {} if name == "upload" else None


def install() -> None:
    tqdm.tqdm.monitor_interval = 0  # its thread would keep the notebook from being forked
    bars = sys.modules["tqdm.notebook"] = vars(tqdm)["notebook"] = ModuleType("tqdm.notebook")
    vars(bars).update(
        tqdm=tqdm.tqdm, tqdm_notebook=tqdm.tqdm, trange=tqdm.trange, tnrange=tqdm.trange
    )
    if not find_spec("google"):  # protobuf and others share this namespace
        sys.modules["google"] = ModuleType("google")
        sys.modules["google"].__path__ = []
    for name in ["google.colab", *(f"google.colab.{part}" for part in PARTS)]:
        parent, _, child = name.rpartition(".")
        __import__(parent)
        sys.modules[name] = Inert(name)
        sys.modules[name].__path__ = []
        setattr(sys.modules[parent], child, sys.modules[name])
