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
    """Two points that stumps shatter. Any two distinct points would do.

    >>> stump_points()
    array([0., 1.])
    """
    return np.array([0.0, 1.0])


def stump_realise(points: ArrayLike, labels: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) that gives the points these labels. Cost: O(m log m).

    >>> stump_realise([1, 0], [1, -1])
    (0.0, -1)
    """
    x, y = as_sample(points, labels, ndim=1)
    threshold, sign = stump_erm(x, y)
    if (np.where(x <= threshold, sign, -sign) != y).any():
        raise ValueError(f"No stump gives the points {x} the labels {y}.")
    return threshold, sign


def stump_refute(points: ArrayLike) -> Labels:
    """Labels for three points that no stump gives: +, -, + from left to right. Cost: O(1).

    A stump changes its label at most once, and never between equal points.

    >>> stump_refute([5, 9, 7])
    array([ 1,  1, -1])
    """
    return interval_refute(points)


def interval_points() -> Floats:
    """Two points that intervals shatter. Any two distinct points would do.

    >>> interval_points()
    array([0., 1.])
    """
    return np.array([0.0, 1.0])


def interval_realise(points: ArrayLike, labels: ArrayLike) -> tuple[float, float]:
    """An interval [a, b] with a < b that holds just the positive points. Cost: O(m).

    It reaches as far as it can, to the last float before a negative point on either side.

    >>> interval_realise([0, 1], [1, -1])
    (-inf, 0.9999999999999999)
    """
    x, y = as_sample(points, labels, ndim=1)
    inside = x[y == 1].min(initial=np.inf)  # with no positive point, beyond all the others
    negatives = x[y == -1]
    a = np.nextafter(negatives[negatives < inside], np.inf).max(initial=-np.inf)
    b = np.nextafter(negatives[negatives > inside], -np.inf).min(initial=np.inf)
    if a >= b or (((a <= x) & (x <= b)) != (y == 1)).any():
        raise ValueError(f"No interval gives the points {x} the labels {y}.")
    return float(a), float(b)


def interval_refute(points: ArrayLike) -> Labels:
    """Labels for three points that no interval gives: +, -, + from left to right. Cost: O(1).

    An interval is a box on the line: with the outer points it holds the middle one.

    >>> interval_refute([7, 5, 9])
    array([-1,  1,  1])
    """
    return box_refute(as_points(points, ndim=1)[:, None])


def box_points(p: int) -> Floats:
    """2p points that boxes shatter: ±1 on each axis. Each face can shut out one of them alone.

    Cost: O(p²).

    >>> box_points(1)
    array([[ 1.],
           [-1.]])
    """
    if p < 1:
        raise ValueError(f"The dimension p must be at least 1, not {p}.")
    return np.vstack([np.eye(p), -np.eye(p)])


def box_realise(points: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    """A box (low, high) that holds just the positive points. Cost: O(mp).

    >>> box_realise([[1, 0], [0, 1], [-1, 0], [0, -1]], [1, 1, 1, -1])
    (array([-1.,  0.]), array([1., 1.]))
    """
    X, y = as_sample(points, labels, ndim=2)
    low, high = tightest_box(X, y)
    if any(((low <= x) & (x <= high)).all() for x in X[y == -1]):
        raise ValueError(f"No box gives the points {X.tolist()} the labels {y}.")
    return low, high


def box_refute(points: ArrayLike) -> Labels:
    """Labels for 2p + 1 points that no box gives: +1 on one extreme point for each face.

    That is at most 2p points, and a closed box around them holds the others too. Cost: O(p²).

    >>> box_refute([[1, 0], [0, 1], [0, 0], [-1, 0], [0, -1]])
    array([ 1,  1, -1,  1,  1])
    """
    X = as_points(points, ndim=2)
    m, p = X.shape
    if m != 2 * p + 1:
        raise ValueError(f"A refutation in dimension {p} takes {2 * p + 1} points, not {m}.")
    labels = np.full(m, -1)
    labels[X.argmin(axis=0)] = labels[X.argmax(axis=0)] = 1
    return labels
