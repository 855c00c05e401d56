"""Convex d-gons shatter 2d + 1 points.

A d-gon is at most d halfplanes (a, c), and predicts +1 where a·x <= c for all of them.
"""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_count, as_sample


def gon_points(d: int) -> Floats:
    """2d + 1 points in the plane, one in each row, that convex d-gons shatter.

    Method: spread them round a circle. The corners of any convex polygon would do.

    Cost: O(d).

    >>> gon_points(3).shape
    (7, 2)
    """
    angles = np.linspace(0, 2 * np.pi, 2 * as_count(d, "d") + 1, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def gon_realise(points: ArrayLike, labels: ArrayLike, d: int) -> list[tuple[Floats, float]]:
    """At most d halfplanes (a, c), such that just the positive points have a·x <= c for all.

    The 2d + 1 points lie on a circle around the origin, in any order.

    Method: going round, runs of negative and of positive points alternate, so at most d runs are
    negative. One line cuts off each, halfway to the positive point at either end of it. This
    serves the corners of any convex polygon.

    Cost: O(d log d), and O(d²) to check the result.

    >>> gon_realise([[5, 0], [0, 5], [-5, 0]], [1, -1, 1], 1)
    [(array([0., 5.]), 12.5)]
    """
    X, y = as_sample(points, labels, ndim=2)
    m = 2 * as_count(d, "d") + 1
    if X.shape != (m, 2):
        raise ValueError(f"For d = {d} the points must have shape {(m, 2)}, not {X.shape}.")
    if (y == -1).all():
        return [(np.array([1.0, 0.0]), -np.inf)]
    east, north = (X - X.mean(axis=0)).T
    order = np.argsort(np.arctan2(north, east))
    X, y = X[order], y[order]
    changes = [i for i in range(m) if y[i - 1] != y[i]]
    halfplanes = []
    for i, j in zip(changes, changes[1:] + changes[:1], strict=True):
        if y[i] == -1:
            start, end = (X[i - 1] + X[i]) / 2, (X[j - 1] + X[j]) / 2
            a = np.array([end[1] - start[1], start[0] - end[0]])  # points towards the run
            halfplanes.append((a, float(a @ start)))
    if (np.all([X @ a <= c for a, c in halfplanes], axis=0) != (y == 1)).any():
        raise ValueError(f"The points {X.tolist()} are not the corners of a convex polygon.")
    return halfplanes
