"""Whether the notebooks have all that they use, on a student's machine."""

import builtins
import re
import sys
from collections.abc import Iterable, Iterator

from grader.assignment import Assignment
from grader.assignment.variants import names_defined
from grader.authoring.library import globals_used
from grader.authoring.notebooks import Notebooks

ALWAYS_THERE = {"numpy", "matplotlib", "mpl_toolkits", "IPython", *sys.stdlib_module_names}
IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+(\w+))", re.M)
MAGIC = re.compile(r"^([ \t]*)[%!].*", re.M)


def unmet_needs(assignment: Assignment, notebooks: Notebooks) -> Iterator[str]:
    allowed = ALWAYS_THERE | {module.partition(".")[0] for module in assignment.preload}
    for title, cells in ("handout", notebooks.handout), ("worked notebook", notebooks.worked):
        modules = imported_by(cell.source for cell in cells if cell.kind == "code")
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


def imported_by(sources: Iterable[str]) -> set[str]:
    """The top-level modules."""
    return {"".join(found) for source in sources for found in IMPORT.findall(source)}


def _undefined(sources: list[str]) -> list[str]:
    defined, used = {*vars(builtins), "display", "get_ipython"}, set[str]()
    for source in (MAGIC.sub(r"\1pass", source) for source in sources):
        try:
            defined |= names_defined(source)
        except SyntaxError:  # the worked notebook shows whether IPython can run it
            continue
        if "import *" in source:
            return []
        used.update(globals_used(source))
    return sorted(used - defined)
