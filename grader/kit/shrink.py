"""The smallest counterexample: fewer rows, then fewer columns, then rounder numbers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.kit.wrong import split_message, wording

T = TypeVar("T")
Sample = list[NDArray[Any]]

#: The judge tries fewer inputs than this, so rounding more numbers would lead nowhere.
MAX_ROUNDED = 200


class Rejected(Exception):
    """The input breaks a precondition of the exercise."""


def assume(condition: object) -> None:
    """Inside a check, turn down a smaller input that the exercise does not allow."""
    if not condition:
        raise Rejected("the test's own input breaks what its check assumes")


def shrinking(check: Callable[..., T], *arrays: ArrayLike, drop_columns: bool = False) -> T:
    """`check(*arrays)`. If that fails, the report shows the simplest input that fails alike.

    The arrays have a row for each point. Only floats are rounded, so integer labels stay labels.
    """
    sample = [np.array(values) for values in arrays]
    if len({values.shape[:1] for values in sample}) != 1 or not sample[0].ndim:
        raise TypeError("shrinking needs arrays of one length; bind other arguments with partial")
    try:
        return check(*map(np.copy, sample))
    except Exception as error:
        vars(error)["shrink"] = partial(_shrink, check, sample, drop_columns, _wording(error))
        raise


def _shrink(
    check: Callable[..., object],
    sample: Sample,
    drop_columns: bool,
    original: str,
    fails: Callable[[Callable[[], None]], bool],
) -> None:
    def attempt(candidate: Sample) -> None:
        try:
            check(*map(np.copy, candidate))
        except Exception as error:
            # Another message is another fault, or a hint that fits the small input by accident.
            if not isinstance(error, Rejected) and _wording(error) == original:
                raise

    tried = set()
    while True:
        for candidate in _simpler(sample, drop_columns):
            key = tuple((values.shape, values.tobytes()) for values in candidate)
            if key not in tried:
                tried.add(key)
                if fails(partial(attempt, candidate)):
                    sample = candidate
                    break
        else:
            return


def _wording(error: Exception) -> str:
    return wording(split_message(error)[0])


def _simpler(sample: Sample, drop_columns: bool) -> Iterator[Sample]:
    """The boldest steps first. Each is strictly simpler, so the search ends."""
    for rows in _fewer(len(sample[0])):
        yield [values[rows] for values in sample]
    for i, values in enumerate(sample):
        if drop_columns and values.ndim == 2:
            for columns in _fewer(values.shape[1]):
                yield [*sample[:i], values[:, columns], *sample[i + 1 :]]
    for i, values in enumerate(sample):
        if values.dtype.kind == "f" and values.size <= MAX_ROUNDED:
            clutter = _clutter(values)
            for rounder in _rounder(values):
                if _clutter(rounder) < clutter:
                    yield [*sample[:i], rounder + 0.0, *sample[i + 1 :]]  # adding 0 removes -0


def _fewer(count: int) -> Iterator[NDArray[np.intp]]:
    """The indices without one half, without one quarter, and so on down to without one."""
    size = count // 2
    while size:
        for start in range(0, count, size):
            yield np.delete(np.arange(count), slice(start, start + size))
        size //= 2


def _rounder(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    yield np.apply_along_axis(_ranks, 0, values)  # keeps each column's order and ties
    yield np.sign(values) * np.apply_along_axis(_ranks, 0, abs(values))  # or its signs
    for digits in range(3):
        yield values.round(digits)
    for value in sorted(np.unique(values), key=_clutter, reverse=True):
        for plain in (0, 1, -1, 2, 3, *(float(f"{value:.{digits}g}") for digits in (1, 2, 3))):
            yield np.where(values == value, plain, values)  # ties move together


def _ranks(column: NDArray[Any]) -> NDArray[Any]:
    return (np.unique(column, return_inverse=True)[1] + 1).astype(column.dtype)


def _clutter(values: NDArray[Any]) -> tuple[int, float]:
    """How long the numbers are to write, then how large they are."""
    numbers = (np.ravel(values) + 0.0).tolist()
    return sum(len(str(x).removesuffix(".0")) for x in numbers), sum(map(abs, numbers))
