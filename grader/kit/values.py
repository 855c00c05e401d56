"""Reading what came back, by value and never by type.

True and 1.0 count as 1, and a list as an array. Anything else raises `Wrong`, whose message calls
the value by `name`.
"""

import re
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.kit.wrong import Wrong


def number(value: Any, name: str = "your result") -> float:
    """One real number. It may be infinite, but not NaN."""
    if type(value) in (float, int) and abs(value) < 2**53:
        return float(value)  # the usual answer, which a set may read thousands of times
    return float(array(value, (), name))


def array(value: Any, shape: tuple[int, ...], name: str = "your result") -> NDArray[np.float64]:
    """Real numbers in exactly this shape. They may be infinite, but not NaN."""
    wanted = "a single number" if not shape else f"an array or list of numbers, of shape {shape}"

    def read(part: Any, shape: tuple[int, ...]) -> Any:
        if isinstance(part, np.ndarray) and part.shape == shape and part.dtype.kind in "biuf":
            return part
        if shape and (items := _items(part, shape[0])) is not None:
            return [read(item, shape[1:]) for item in items]
        if not shape and (scalar := _scalar(part)) is not None:
            return scalar
        raise Wrong(f"Expected {name} to be {wanted}, but got {_describe(value)}.")

    values = np.array(read(value, shape), dtype=float).reshape(shape)
    if np.isnan(values).any():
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
    values = array(answer, right.shape, "your answer")
    is_off = ~np.isclose(values, right, rtol=tolerance, atol=tolerance)
    if not is_off.any():
        return
    if right.ndim:
        first = np.argwhere(is_off)[0].tolist()
        message = f"Your answer is off in {is_off.sum()} of {right.size} places, first at {first}."
    else:
        message = f"The answer is not {values:.12g}."
    if np.allclose(values, right, rtol=0.01, atol=0):
        message += " It is close: did you round, or is a constant slightly off?"
    digits = {"float_kind": "{:.12g}".format}
    wanted = np.array2string(right, separator=", ", threshold=40, formatter=digits)  # type: ignore[arg-type]
    raise Wrong(message, wanted)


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


def _unwrap(value: Any) -> Any:
    """The content of an array-like object, such as a pandas Series; other values as they are."""
    if hasattr(type(value), "__array__"):
        values = np.asarray(value)
        return values if values.ndim else values.item()
    return value


def _scalar(value: Any) -> float | None:
    if isinstance(value := _unwrap(value), Real | Decimal):
        with suppress(OverflowError, ValueError):
            return float(value)
    return None


def _items(value: Any, count: int) -> list[Any] | None:
    if type(value) in (list, tuple):
        return list(value) if len(value) == count else None
    if isinstance(value, str | bytes | dict | set | frozenset):
        return None
    with suppress(TypeError):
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
            content = "" if value.dtype.kind in "biuf" else " that holds other things than numbers"
            return f"an array of shape {value.shape}{content}"
        case list() | tuple():
            first = f" that starts with {_describe(value[0])}" if value else ""
            return f"a sequence of length {len(value)}{first}"
        case int() | float():
            return "a single number" if _scalar(value) is not None else "too large a number"
        case dict() | set():
            return f"a {type(value).__name__}"
    return "another kind of object"
