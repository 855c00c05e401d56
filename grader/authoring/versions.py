"""Tells students which Python and which libraries will run their work."""

import functools
import platform
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata

from grader.assignment import Assignment
from grader.submission import Cell
from grader.syntax import names_in

COMMON = ("numpy", "matplotlib", "pandas", "scipy", "scikit-learn", "seaborn")


def versions_note(assignment: Assignment, cells: Iterable[Cell]) -> str:
    """Of the common libraries, and those that the set's code imports, as far as they are here."""
    sources = [assignment.setup, *(cell.source for cell in cells if cell.kind == "code")]
    modules = {module for source in sources for module in names_in(source).imports}
    tops = {module.partition(".")[0] for module in [*modules, *assignment.preload]}
    tops -= {*COMMON, *sys.stdlib_module_names}  # looking the others up is slow
    own = sorted(name for top in tops for name in _distributions().get(top, []))
    versions = {"Python": platform.python_version()}
    for name in [*COMMON, *own]:
        try:
            versions[name.lower().replace("_", "-")] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    versions.pop("shatterproof", None)
    listed = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"Your work is graded with {listed}. Code that needs other versions may fail there."


@functools.cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
