"""Certificates that a class c has VC dimension d.

At least d: `c_points` gives d points, and `c_realise` a hypothesis for any labelling of them.
At most d: for any d + 1 points, `c_refute` gives a labelling that no hypothesis produces.
"""

import numpy as np
from numpy.typing import ArrayLike

from reference.boxes import tightest_box
from reference.inputs import Floats, Labels, as_points, as_sample
from reference.stumps import stump_erm


def stump_points() -> Floats:
    """Two points that stumps shatter.

    >>> stump_points()
    array([0., 1.])
    """
    return np.array([0.0, 1.0])  # any two distinct points would do


def stump_realise(points: ArrayLike, labels: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) that gives the points these labels.

    >>> stump_realise([1, 0], [1, -1])
    (0.0, -1)
    """
    x, y = as_sample(points, labels, ndim=1)
    threshold, sign = stump_erm(x, y)
    if (np.where(x <= threshold, sign, -sign) != y).any():
        raise ValueError(f"No stump gives the points {x} the labels {y}.")
    return threshold, sign


def stump_refute(points: ArrayLike) -> Labels:
    """Labels, -1 or +1, that no stump gives to these three points.

    >>> stump_refute([5, 9, 7])
    array([ 1,  1, -1])
    """
    # +, -, + from left to right: a stump changes its label at most once, and never between
    # equal points.
    return interval_refute(points)


def interval_points() -> Floats:
    """Two points that intervals shatter.

    >>> interval_points()
    array([0., 1.])
    """
    return np.array([0.0, 1.0])  # any two distinct points would do


def interval_realise(points: ArrayLike, labels: ArrayLike) -> tuple[float, float]:
    """The ends (a, b), with a < b, of a closed interval that holds just the positive points.

    >>> interval_realise([0, 1], [1, -1])
    (-inf, 0.9999999999999999)
    """
    x, y = as_sample(points, labels, ndim=1)
    # Reach as far as possible, to the last float before a negative point on either side.
    inside = x[y == 1].min(initial=np.inf)  # with no positive point, beyond all the others
    negatives = x[y == -1]
    a = np.nextafter(negatives[negatives < inside], np.inf).max(initial=-np.inf)
    b = np.nextafter(negatives[negatives > inside], -np.inf).min(initial=np.inf)
    if a >= b or (((a <= x) & (x <= b)) != (y == 1)).any():
        raise ValueError(f"No interval gives the points {x} the labels {y}.")
    return float(a), float(b)


def interval_refute(points: ArrayLike) -> Labels:
    """Labels, -1 or +1, that no interval gives to these three points.

    >>> interval_refute([7, 5, 9])
    array([-1,  1,  1])
    """
    # An interval is a box on the line: with the outer points it holds the middle one.
    return box_refute(as_points(points, ndim=1)[:, None])


def box_points(p: int) -> Floats:
    """2p points in p dimensions, one in each row, that boxes shatter.

    >>> box_points(1)
    array([[ 1.],
           [-1.]])
    """
    if p < 1:
        raise ValueError(f"The dimension p must be at least 1, not {p}.")
    # ±1 on each axis: each face can shut out one of them alone.
    return np.vstack([np.eye(p), -np.eye(p)])


def box_realise(points: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    """A closed box (low, high) that holds just the positive points.

    >>> box_realise([[1, 0], [0, 1], [-1, 0], [0, -1]], [1, 1, 1, -1])
    (array([-1.,  0.]), array([1., 1.]))
    """
    X, y = as_sample(points, labels, ndim=2)
    low, high = tightest_box(X, y)
    if any(((low <= x) & (x <= high)).all() for x in X[y == -1]):
        raise ValueError(f"No box gives the points {X.tolist()} the labels {y}.")
    return low, high


def box_refute(points: ArrayLike) -> Labels:
    """Labels, -1 or +1, that no box gives to these 2p + 1 points in p dimensions.

    >>> box_refute([[1, 0], [0, 1], [0, 0], [-1, 0], [0, -1]])
    array([ 1,  1, -1,  1,  1])
    """
    X = as_points(points, ndim=2)
    m, p = X.shape
    if m != 2 * p + 1:
        raise ValueError(f"A refutation in dimension {p} takes {2 * p + 1} points, not {m}.")
    # +1 on one extreme point for each face. That is at most 2p points, and a closed box around
    # them holds the others too.
    labels = np.full(m, -1)
    labels[X.argmin(axis=0)] = labels[X.argmax(axis=0)] = 1
    return labels
