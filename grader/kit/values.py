"""Reading what came back, by value and never by type.

True, 1.0 and 1 + 0j count as 1, and a list as an array. Anything else raises `Wrong`, whose message
calls the value by `name`.
"""

import math
import re
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.kit.wrong import Wrong

NEARLY, NEARLY_HINT = 0.01, " It is close: did you round, or is a constant slightly off?"
#: An imaginary part below this, times 1 + |real part|, is rounding, as `np.linalg.eig` leaves.
ROUNDING = 1e-9
#: In words, since a mistake is recognised by its message with the numbers left out.
DIMENSIONS = {0: "a zero-dimensional", 1: "an", 2: "a two-dimensional", 3: "a three-dimensional"}


def number(value: Any, name: str = "your result") -> float:
    """One real number. It may be infinite, but not NaN."""
    if _is_plain(value):
        return float(value)
    return float(array(value, (), name))


def array(value: Any, shape: tuple[int, ...], name: str = "your result") -> NDArray[np.float64]:
    """Real numbers in exactly this shape. They may be infinite, but not NaN."""
    if (numbers := _numbers(value, shape)) is None:
        wanted = f"an array or list of numbers, of shape {shape}" if shape else "a single number"
        raise Wrong(f"Expected {name} to be {wanted}, but got {_describe(value)}.")
    values = np.array(numbers, dtype=float).reshape(shape)
    if np.count_nonzero(np.isnan(values)):  # on a small array, far quicker than any()
        raise Wrong(f"Found NaN (not a number) in {name}. Is there a 0/0, or a mean of nothing?")
    return values


def parts(value: Any, *names: str) -> list[Any]:
    """A result made of several things, one for each name, in any ordered container."""
    if (items := _items(value, len(names))) is None:
        raise Wrong(
            f"Expected your function to return {len(names)} things, ({', '.join(names)}), "
            f"but got {_describe(value)}."
        )
    return items


def check_close(answer: Any, right: ArrayLike, tolerance: float = 1e-9) -> None:
    """Check a number, or an array of them, to within `tolerance` × (1 + |right|)."""
    right = np.asarray(right, dtype=float)
    if right.ndim:
        _check_array(array(answer, right.shape, "your answer"), right, tolerance)
    else:
        _check_number(number(answer, "your answer"), float(right), tolerance)


def _check_number(value: float, right: float, tolerance: float) -> None:
    """Without numpy, which takes many times longer over one number."""
    gap = abs(value - right) if math.isfinite(right) else math.nan
    if value == right or gap <= tolerance + tolerance * abs(right):
        return
    hint = NEARLY_HINT if gap <= NEARLY * abs(right) else ""
    raise Wrong(f"The answer is not {value:.12g}.{hint}", f"{right:.12g}")


def _check_array(values: NDArray[np.float64], right: NDArray[np.float64], tolerance: float) -> None:
    is_off = ~np.isclose(values, right, rtol=tolerance, atol=tolerance)
    if not is_off.any():
        return
    first = np.argwhere(is_off)[0].tolist()
    hint = NEARLY_HINT if np.allclose(values, right, rtol=NEARLY, atol=0) else ""
    digits = {"float_kind": "{:.12g}".format}
    raise Wrong(
        f"Your answer is off in {is_off.sum()} of {right.size} places, first at {first}.{hint}",
        np.array2string(right, separator=", ", threshold=40, formatter=digits),  # type: ignore[arg-type]
    )


def check_choice(answer: Any, right: Any) -> None:
    """Check that exactly the right letters are chosen: "B", "b)", ["a", "c"], "a, c" or "ac"."""
    if not (wanted := _letters(right)):
        raise ValueError(f'The right choice must be letters, such as "b" or "a, c", not {right!r}.')
    if not (chosen := _letters(answer)):
        raise Wrong('Give just the letters that you choose, in quotes, such as "x" or "x, y".')
    if chosen != wanted:
        raise Wrong(f"The right choice is not {', '.join(chosen)}.", ", ".join(wanted))


def _letters(choice: Any) -> list[str]:
    """In order. There are none if anything else stands among them, such as a sentence."""
    choice = choice.tolist() if isinstance(choice, np.ndarray) else choice
    items = choice if isinstance(choice, list | tuple | set | frozenset) else [choice]
    if not all(isinstance(item, str) for item in items):
        return []
    words = [word for word in re.findall(r"\w+", " ".join(items).lower()) if word != "and"]
    letters = "".join(words)
    is_choice = letters.isascii() and letters.isalpha() and len(words) in (1, len(letters))
    return sorted(set(letters)) if is_choice else []


def _is_plain(value: Any) -> bool:
    """The usual number, which a set may read thousands of times."""
    return type(value) in (float, int) and abs(value) < 2**53


def _numbers(value: Any, shape: tuple[int, ...]) -> Any:
    """What `np.array` can safely take, or None if the value is not numbers in this shape."""
    if isinstance(value, np.ndarray) and value.shape == shape and value.dtype.kind in "biuf":
        return value
    if not shape:
        return value if _is_plain(value) else _scalar(value)
    if (items := _items(value, shape[0])) is None:
        return None
    rows = []
    for item in items:
        if (row := _numbers(item, shape[1:])) is None:
            return None
        rows.append(row)
    return rows


def _unwrap(value: Any) -> Any:
    """The content of an array-like object, such as a pandas Series; other values as they are."""
    if hasattr(type(value), "toarray"):  # a sparse matrix
        return value.toarray()
    if hasattr(type(value), "__array__"):
        values = np.asarray(value)
        is_time = values.dtype.kind in "mM"  # its item can be a bare count of nanoseconds
        return values if values.ndim or is_time else values.item()
    return value


def _scalar(value: Any) -> float | None:
    if isinstance(value := _unwrap(value), complex):
        return None if _is_complex(value) else value.real
    is_symbolic = type(value).__module__.startswith("sympy.")
    if isinstance(value, Real | Decimal) or is_symbolic:
        with suppress(OverflowError, TypeError, ValueError):
            return float(value)
    return None


def _is_complex(values: Any) -> bool:
    """Beyond rounding."""
    return not np.all(abs(values.imag) < ROUNDING * (1 + abs(values.real)))


def _items(value: Any, count: int) -> list[Any] | None:
    if type(value) in (list, tuple):
        return list(value) if len(value) == count else None
    if isinstance(value, str | bytes | dict | set | frozenset):
        return None
    with suppress(TypeError):
        if not hasattr(type(value), "toarray"):
            len(value)  # an iterator has no length, and is no array either
        value = _unwrap(value)
    with suppress(TypeError):
        if len(items := list(islice(value, count + 1))) == count:
            return items
    return None


def _describe(value: Any) -> str:
    match value:
        case None:
            return "None (is a return missing?)"
        case str():
            return "text"
        case np.ndarray():
            kind = DIMENSIONS.get(value.ndim, "a many-dimensional")
            return f"{kind} array of shape {value.shape}{_content(value)}"
        case list() | tuple():
            kind = "a nested" if value and isinstance(value[0], list | tuple) else "a"
            first = f" that starts with {_describe(value[0])}" if value else ""
            complexes = np.array([item for item in value if isinstance(item, complex)])
            return f"{kind} sequence of length {len(value)}{_content(complexes) or first}"
        case complex():
            return "a complex number" if _is_complex(value) else "a single number"
        case int() | float():
            return "a single number" if _scalar(value) is not None else "too large a number"
        case dict() | set():
            return f"a {type(value).__name__}"
    return "another kind of object"


def _content(values: NDArray[Any]) -> str:
    if values.dtype.kind == "c":
        return " that holds complex numbers" if _is_complex(values) else ""
    return "" if values.dtype.kind in "biuf" else " that holds other things than numbers"
