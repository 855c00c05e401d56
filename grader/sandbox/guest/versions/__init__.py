"""Lets code run that was written for other versions of Python and its libraries.

Each adapter adds only what is missing, so code for the installed version runs as it would without.
What is left over is recognised by `diagnosis`, and gives a review.
"""

from grader.sandbox.guest import imports
from grader.sandbox.guest.versions import numerics, python, scikit_learn, tables


def install() -> None:
    for library in python, numerics, tables, scikit_learn:
        for module, adapt in library.ADAPTERS.items():
            imports.when_imported(module, adapt)
