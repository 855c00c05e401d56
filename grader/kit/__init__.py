"""Tools for writing a problem set's tests. docs/kit.md is their manual."""

from grader.kit.growth import check_quadratic
from grader.kit.values import array, check_choice, check_close, number, parts
from grader.kit.wrong import TooSlow, Wrong

__all__ = [
    "TooSlow",
    "Wrong",
    "array",
    "check_choice",
    "check_close",
    "check_quadratic",
    "number",
    "parts",
]
