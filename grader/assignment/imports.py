"""Two sets may each have a test_stumps or a `reference`, and neither may get the other's."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType


class OwnImports:
    """A set's modules, which can be imported only while it is entered."""

    def __init__(self, folder: Path, reference: Path) -> None:
        self._folder, self._roots = folder, [str(folder), str(reference.parent)]
        names = {path.stem for path in folder.iterdir() if _is_importable(path)}
        self._names = (names | {"reference"}) - sys.stdlib_module_names
        #: Those that it has imported so far.
        self.modules: dict[str, ModuleType] = {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        namesakes = [name for name in list(sys.modules) if self._takes(name)]
        others = {name: sys.modules.pop(name) for name in namesakes}
        before, path = set(sys.modules), sys.path
        sys.modules.update(self.modules)
        sys.path = [*self._roots, *path]
        try:
            yield
        finally:
            sys.path = path
            for name in sys.modules.keys() - before:
                if self._takes(name) or self._holds(sys.modules[name]):
                    self.modules[name] = sys.modules.pop(name)
            sys.modules.update(others)

    def _takes(self, module: str) -> bool:
        return module in self.modules or module.partition(".")[0] in self._names

    def _holds(self, module: ModuleType) -> bool:
        file = getattr(module, "__dict__", {}).get("__file__")
        return isinstance(file, str) and Path(file).is_relative_to(self._folder)


def _is_importable(path: Path) -> bool:
    return path.suffix == ".py" or (not path.name.startswith(".") and any(path.glob("*.py")))
