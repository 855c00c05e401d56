"""Axis-parallel boxes, which predict +1 where low <= x <= high on every axis."""

from math import ceil, log

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_count, as_delta, as_positive, as_sample


def tightest_box(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The smallest closed box (low, high) that holds every row of X whose label is +1.

    If there is no such row, the box is empty: low > high on some axis.

    Method: the least and the greatest coordinate of the positive points, on each axis. This box
    lies inside every box that holds them, so if any box fits the sample, this one does.

    Cost: O(mp).

    >>> tightest_box([[1, 5], [3, 2], [9, 9]], [1, 1, -1])
    (array([1., 2.]), array([3., 5.]))
    >>> tightest_box([[1, 5]], [-1])
    (array([inf, inf]), array([-inf, -inf]))
    """
    X, y = as_sample(X, y, ndim=2)
    positives = X[y == 1]
    return positives.min(axis=0, initial=np.inf), positives.max(axis=0, initial=-np.inf)


def box_sample_size(p: int, eps: float, delta: float) -> int:
    """The least m at which the strip argument promises the tightest box a risk of at most eps.

    The labels come from a box in p dimensions, and the promise fails with probability <= delta.

    Method: ⌈(2p/eps) ln(2p/delta)⌉. Lay a strip of mass eps/2p along each of the 2p faces. The risk
    exceeds eps only if the sample misses one, which has probability at most 2p·exp(-m·eps/2p).

    Cost: O(1).

    >>> box_sample_size(2, 0.1, 0.05)
    176
    """
    faces, eps, delta = 2 * as_count(p, "p"), as_positive(eps, "eps"), as_delta(delta)
    return ceil(faces / eps * log(faces / delta))


def box_risk_bound(p: int, m: int, delta: float) -> float:
    """The least risk that the strip argument promises the tightest box around m examples.

    The labels come from a box in p dimensions, and the promise fails with probability <= delta.

    Method: solve 2p·exp(-m·eps/2p) = delta, so eps = (2p/m) ln(2p/delta).

    Cost: O(1).

    >>> round(box_risk_bound(2, 1000, 0.05), 4)
    0.0175
    """
    faces, m, delta = 2 * as_count(p, "p"), as_count(m, "m"), as_delta(delta)
    return faces / m * log(faces / delta)
