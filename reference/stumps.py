"""Empirical risk minimisation for stumps, which predict `sign if x <= threshold else -sign`.

Cutting at data points is enough, as the last cut gives both constant stumps. It is also exact,
whereas the midpoint of adjacent floats can round to the upper one.
"""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, Labels, as_sample


def stump_realisable(x: ArrayLike, y: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) that makes no mistakes, on a sample that has such a stump.

    It predicts `sign` where x <= threshold, and `-sign` elsewhere.

    Method: the leftmost point's label is the sign, and the last point with that label is the cut.

    Cost: O(m).

    >>> stump_realisable([4, 1, 3, 2], [1, -1, 1, -1])
    (2.0, -1)
    """
    x, y = as_sample(x, y, ndim=1)
    sign = y[x.argmin()]
    threshold = x[y == sign].max()
    if (x[y != sign] <= threshold).any():
        raise ValueError("No stump fits this sample without a mistake.")
    return float(threshold), int(sign)


def stump_erm_quadratic(x: ArrayLike, y: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) with the fewest mistakes on the sample, separable or not.

    It predicts `sign` where x <= threshold, and `-sign` elsewhere.

    Method: cut at each point, with each sign, and count the mistakes afresh.

    Cost: O(m²).

    >>> stump_erm_quadratic([4, 1, 3, 2, 5], [1, -1, 1, -1, 1])
    (2.0, -1)
    """
    x, y = as_sample(x, y, ndim=1)
    stumps = [(float(threshold), sign) for threshold in x for sign in (1, -1)]
    return min(stumps, key=lambda stump: _stump_mistakes(x, y, *stump))


def stump_erm(x: ArrayLike, y: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) with the fewest mistakes on the sample, separable or not.

    It predicts `sign` where x <= threshold, and `-sign` elsewhere.

    Method: sort once. Running sums of the two classes then give the mistakes of every cut.

    Cost: O(m log m).

    >>> stump_erm([4, 1, 3, 2, 5], [1, -1, 1, -1, 1])
    (2.0, -1)
    """
    x, y = as_sample(x, y, ndim=1)
    _, threshold, sign = _stump_sweep(x, y)
    return threshold, sign


def stump_erm_multi_quadratic(X: ArrayLike, y: ArrayLike) -> tuple[int, float, int]:
    """A stump (axis, threshold, sign) with the fewest mistakes on the sample.

    It predicts `sign` where X[:, axis] <= threshold, and `-sign` elsewhere.

    Method: the best of each axis's best, by `stump_erm_quadratic`.

    Cost: O(pm²).

    >>> stump_erm_multi_quadratic([[1, 7], [2, 9], [3, 8]], [1, -1, 1])
    (1, 8.0, 1)
    """
    X, y = as_sample(X, y, ndim=2)
    stumps = [stump_erm_quadratic(x, y) for x in X.T]
    axis = min(range(len(stumps)), key=lambda i: _stump_mistakes(X[:, i], y, *stumps[i]))
    return axis, *stumps[axis]


def stump_erm_multi(X: ArrayLike, y: ArrayLike) -> tuple[int, float, int]:
    """A stump (axis, threshold, sign) with the fewest mistakes on the sample.

    It predicts `sign` where X[:, axis] <= threshold, and `-sign` elsewhere.

    Method: the best of each axis's best, by the sweep of `stump_erm`.

    Cost: O(pm log m).

    >>> stump_erm_multi([[1, 7], [2, 9], [3, 8]], [1, -1, 1])
    (1, 8.0, 1)
    """
    return _stump_sweep_axes(*as_sample(X, y, ndim=2))


def weighted_stump(X: ArrayLike, y: ArrayLike, weights: ArrayLike) -> tuple[int, float, int]:
    """A stump (axis, threshold, sign) whose mistakes have the least total weight.

    It predicts `sign` where X[:, axis] <= threshold, and `-sign` elsewhere. Each point has a
    weight of 0 or more.

    Method: the sweep of `stump_erm` on each axis, in which a point counts as much as it weighs.

    Cost: O(pm log m).

    >>> weighted_stump([[1], [2], [3]], [1, -1, 1], [0.1, 0.5, 0.4])
    (0, 2.0, -1)
    """
    X, y = as_sample(X, y, ndim=2)
    weights = np.asarray(weights, dtype=float)
    if weights.shape != y.shape:
        raise ValueError(f"The weights must have shape {y.shape}, not {weights.shape}.")
    if not ((weights >= 0).all() and np.isfinite(weights.sum())):
        raise ValueError("The weights must be 0 or more, and have a finite sum.")
    return _stump_sweep_axes(X, weights * y)


def _stump_mistakes(x: Floats, y: Labels, threshold: float, sign: int) -> int:
    return int(np.sum(np.where(x <= threshold, sign, -sign) != y))


def _stump_sweep_axes(X: Floats, votes: Floats | Labels) -> tuple[int, float, int]:
    (_, threshold, sign), axis = min((_stump_sweep(x, votes), axis) for axis, x in enumerate(X.T))
    return axis, threshold, sign


def _stump_sweep(x: Floats, votes: Floats | Labels) -> tuple[float, float, int]:
    """(error, threshold, sign) of a best stump. A point's vote is its label times its weight."""
    order = np.argsort(x)
    x, votes = x[order], votes[order]
    cuts = np.flatnonzero(np.append(x[:-1] < x[1:], True))  # the last of each run of equal values

    def best_with(sign: int) -> tuple[float, float, int]:
        # Nothing is subtracted, so a tiny error is not lost beside a large weight.
        wrong_left = np.maximum(-sign * votes, 0).cumsum()
        wrong_right = np.maximum(sign * votes, 0)[::-1].cumsum()[::-1]
        errors = (wrong_left + np.append(wrong_right[1:], 0))[cuts]
        return float(errors.min()), float(x[cuts[errors.argmin()]]), sign

    return min(best_with(1), best_with(-1))
