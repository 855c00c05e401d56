"""Halfspaces, which predict +1 where w·x + b >= 0, have VC dimension p + 1 in p dimensions."""

from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference.inputs import Floats, Labels, as_count, as_points, as_sample


def halfspace_points(p: int) -> Floats:
    """p + 1 points in p dimensions, one in each row, that halfspaces shatter.

    Method: the unit vectors and the origin. Any affinely independent points would do.

    Cost: O(p²).

    >>> halfspace_points(2).tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]
    """
    p = as_count(p, "p")
    return np.eye(p + 1, p)


def halfspace_realise(points: ArrayLike, labels: ArrayLike) -> tuple[Floats, float]:
    """A halfspace (w, b) that gives these labels to p + 1 points that halfspaces shatter.

    Method: such points are affinely independent, so the p + 1 equations w·x + b = y have a
    solution. Subtracting the first from the others removes b.

    Cost: O(p³).

    >>> halfspace_realise([[1], [3]], [1, -1])
    (array([-1.]), 2.0)
    """
    X, y = as_sample(points, labels, ndim=2)
    m, p = X.shape
    if m != p + 1:
        raise ValueError(f"In dimension {p} this takes {p + 1} points, not {m}.")
    w = np.linalg.lstsq(X[1:] - X[0], y[1:] - y[0], rcond=0)[0]
    b = y[0] - w @ X[0]
    if (np.where(X @ w + b >= 0, 1, -1) != y).any():
        raise ValueError(f"The points {X.tolist()} lie in one hyperplane, up to rounding.")
    return w, float(b)


def radon(points: ArrayLike) -> tuple[list[int], list[int], Floats]:
    """A Radon partition (I, J, z) of p + 2 points in p dimensions.

    Each row index is in just one of I and J, and z lies in the convex hulls of both parts.

    Method: take weights a, not all 0, with Σ a_i x_i = 0 and Σ a_i = 0, and split the points by
    the sign of a_i. Both parts have the same total weight, and the same weighted mean z.

    Cost: O(p³) operations on fractions.

    >>> radon([[0, 0], [2, 0], [2, 2], [0, 2]])
    ([1, 3], [0, 2], array([1., 1.]))
    """
    X = as_points(points, ndim=2)
    a = _affine_dependence(X)
    is_positive = a > 0
    weights = a[is_positive] / a[is_positive].sum()
    z = weights.astype(float) @ X[is_positive]
    return np.flatnonzero(is_positive).tolist(), np.flatnonzero(~is_positive).tolist(), z


def halfspace_refute(points: ArrayLike) -> Labels:
    """Labels, -1 or +1, that no halfspace gives to these p + 2 points in p dimensions.

    Method: label the parts of a Radon partition +1 and -1. A halfspace and its complement are both
    convex, so the common point would have to lie in both.

    Cost: that of `radon`.

    >>> halfspace_refute([[0, 0], [2, 0], [2, 2], [0, 2]])
    array([-1,  1, -1,  1])
    """
    return np.where(_affine_dependence(as_points(points, ndim=2)) > 0, 1, -1)


def _affine_dependence(X: Floats) -> NDArray[np.object_]:
    """Fractions a, not all 0, with Σ a_i (x_i, 1) = 0. Rounding could flip a small one's sign."""
    m, p = X.shape
    if m != p + 2:
        raise ValueError(f"In dimension {p} this takes {p + 2} points, not {m}.")
    # Each row is a combination of the (x_i, 1), followed by its weights. Clearing one of the
    # p + 1 columns uses up at most one row, so a row is left.
    table = np.column_stack([X, np.ones(m), np.eye(m)])
    rows = [np.array([Fraction(entry) for entry in row]) for row in table.tolist()]
    for j in range(p + 1):
        if (pivot := next((row for row in rows if row[j]), None)) is not None:
            rows = [row - row[j] / pivot[j] * pivot for row in rows if row is not pivot]
    return rows[0][-m:]
