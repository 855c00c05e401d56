"""Axis-parallel boxes, which predict +1 where low <= x <= high on every axis."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_sample


def tightest_box(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The smallest closed box (low, high) that holds every row of X whose label is +1.

    If there is no such row, the box is empty: low > high on some axis.

    >>> tightest_box([[1, 5], [3, 2], [9, 9]], [1, 1, -1])
    (array([1., 2.]), array([3., 5.]))
    >>> tightest_box([[1, 5]], [-1])
    (array([inf, inf]), array([-inf, -inf]))
    """
    X, y = as_sample(X, y, ndim=2)
    # It lies inside every box that holds the positive points, so if any box fits the sample,
    # this one does. Cost: O(mp).
    positives = X[y == 1]
    return positives.min(axis=0, initial=np.inf), positives.max(axis=0, initial=-np.inf)
