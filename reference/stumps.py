"""Empirical risk minimisation for stumps, which predict `sign if x <= threshold else -sign`."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, Labels, as_sample


def stump_erm(x: ArrayLike, y: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) with the fewest mistakes on the sample, separable or not.

    It predicts `sign` where x <= threshold, and `-sign` elsewhere.

    >>> stump_erm([4, 1, 3, 2, 5], [1, -1, 1, -1, 1])
    (2.0, -1)
    """
    _, threshold, sign = _best_stump(*as_sample(x, y, ndim=1))
    return threshold, sign


def stump_erm_multi(X: ArrayLike, y: ArrayLike) -> tuple[int, float, int]:
    """A stump (axis, threshold, sign) with the fewest mistakes on the sample.

    It predicts `sign` where X[:, axis] <= threshold, and `-sign` elsewhere.

    >>> stump_erm_multi([[1, 7], [2, 9], [3, 8]], [1, -1, 1])
    (1, 8.0, 1)
    """
    X, y = as_sample(X, y, ndim=2)
    # The best of each axis's best. Cost: O(p m log m).
    (_, threshold, sign), axis = min((_best_stump(x, y), axis) for axis, x in enumerate(X.T))
    return axis, threshold, sign


def _best_stump(x: Floats, y: Labels) -> tuple[int, float, int]:
    """The least number of mistakes, and a threshold and sign that achieve it, in O(m log m)."""
    # Cutting at data points is enough: the last cut gives both constant stumps. It is also
    # exact, whereas the midpoint of adjacent floats can round to the upper one.
    cuts, rank = np.unique(x, return_inverse=True)
    left = np.cumsum(np.bincount(rank, weights=y))
    agreement = left - (y.sum() - left)  # right answers minus wrong ones, for sign +1
    best = np.argmax(abs(agreement))
    mistakes = (len(y) - abs(agreement[best])) / 2
    return int(mistakes), float(cuts[best]), 1 if agreement[best] >= 0 else -1
