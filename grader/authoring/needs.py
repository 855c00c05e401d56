"""Whether the notebooks have all that they use, on a student's machine."""

import builtins
import sys
from collections.abc import Iterator

from grader.assignment import Assignment
from grader.authoring.notebooks import Notebooks
from grader.syntax import ANY_NAME, names_in

ALWAYS_THERE = {"numpy", "matplotlib", "mpl_toolkits", "IPython", *sys.stdlib_module_names}


def unmet_needs(assignment: Assignment, notebooks: Notebooks) -> Iterator[str]:
    allowed = ALWAYS_THERE | {module.partition(".")[0] for module in assignment.preload}
    for title, cells in ("handout", notebooks.handout), ("worked notebook", notebooks.worked):
        modules = names_in(*(cell.source for cell in cells if cell.kind == "code")).packages
        for module in sorted(modules - allowed):
            yield (
                f"The {title} imports `{module}`, which students may not have. "
                "Do without it or, if the course requires it, list it under `preload`."
            )
    for name in _undefined([cell.source for cell in notebooks.handout if cell.kind == "code"]):
        yield (
            f"The handout uses `{name}` but does not define it, so a right answer would fail. "
            "Import or define it in a code cell of the problem text."
        )


def _undefined(sources: list[str]) -> list[str]:
    names = names_in(*sources)
    if ANY_NAME in names.bound:
        return []
    return sorted(names.read - names.bound - {*vars(builtins), "display", "get_ipython"})
