"""The VC dimension of a finite class, and certificates that a class c has VC dimension d.

At least d: `c_points` gives d points, and `c_realise` a hypothesis for any labelling of them.
At most d: for any d + 1 points, `c_refute` gives a labelling that no hypothesis produces.
"""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from reference.boxes import tightest_box
from reference.inputs import Floats, Labels, as_count, as_points, as_sample, as_table
from reference.stumps import stump_erm


def vc_dimension(H: ArrayLike) -> tuple[int, list[int]]:
    """The VC dimension d of a finite class, and d columns that it shatters, as (d, columns).

    H[i, j] is the label, -1 or +1, that hypothesis i gives to point j.

    Method: try ever larger sets of columns. A subset of a shattered set is shattered, so the
    search can stop at the first size that fails.

    Cost: O(n (d + 1) m^(d + 1)) for n rows and m columns.

    >>> vc_dimension([[1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1], [-1, 1, 1]])
    (2, [1, 2])
    """
    table = as_table(H, "H", (-1, 1))

    def is_shattered(columns: list[int]) -> bool:
        return len(set(map(tuple, table[:, columns].tolist()))) == 1 << len(columns)

    shattered: list[int] = []
    while True:
        larger = map(list, combinations(range(table.shape[1]), len(shattered) + 1))
        if (found := next(filter(is_shattered, larger), None)) is None:
            return len(shattered), shattered
        shattered = found


def threshold_points() -> Floats:
    """One point that thresholds shatter, in a list or an array.

    Method: any point would do.

    Cost: O(1).

    >>> threshold_points()
    array([0.])
    """
    return np.array([0.0])


def threshold_realise(points: ArrayLike, labels: ArrayLike) -> float:
    """A threshold t such that just the positive points have x > t.

    Method: cut at the largest negative point, or left of everything if there is none.

    Cost: O(m).

    >>> threshold_realise([3], [-1]), threshold_realise([3], [1])
    (3.0, -inf)
    """
    x, y = as_sample(points, labels, ndim=1)
    t = x[y == -1].max(initial=-np.inf)
    if (x[y == 1] <= t).any():
        raise ValueError(f"No threshold gives the points {x} the labels {y}.")
    return float(t)


def threshold_refute(points: ArrayLike) -> Labels:
    """Labels, -1 or +1, that no threshold gives to these two points.

    Method: +, - from left to right. If a point is above t, so is any point at or right of it.

    Cost: O(1).

    >>> threshold_refute([9, 5])
    array([-1,  1])
    """
    x = as_points(points, ndim=1)
    if len(x) != 2:
        raise ValueError(f"A refutation for thresholds takes 2 points, not {len(x)}.")
    return np.array([1, -1] if x[0] <= x[1] else [-1, 1])


def stump_points() -> Floats:
    """Two points that stumps shatter.

    Method: any two distinct points would do.

    Cost: O(1).

    >>> stump_points()
    array([0., 1.])
    """
    return np.array([0.0, 1.0])


def stump_realise(points: ArrayLike, labels: ArrayLike) -> tuple[float, int]:
    """A stump (threshold, sign) that gives the points these labels.

    Method: if any stump makes no mistake, then one with the fewest mistakes makes none.

    Cost: that of `stump_erm`.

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

    Method: +, -, + from left to right. A stump changes its label at most once, and never between
    equal points.

    Cost: O(1).

    >>> stump_refute([5, 9, 7])
    array([ 1,  1, -1])
    """
    return interval_refute(points)


def interval_points() -> Floats:
    """Two points that intervals shatter.

    Method: any two distinct points would do.

    Cost: O(1).

    >>> interval_points()
    array([0., 1.])
    """
    return np.array([0.0, 1.0])


def interval_realise(points: ArrayLike, labels: ArrayLike) -> tuple[float, float]:
    """The ends (a, b), with a < b, of a closed interval that holds just the positive points.

    Method: reach as far as possible, to the last float before a negative point on either side.

    Cost: O(m).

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
    """Labels, -1 or +1, that no interval gives to these three points.

    Method: an interval is a box on the line: with the outer points it holds the middle one.

    Cost: O(1).

    >>> interval_refute([7, 5, 9])
    array([-1,  1,  1])
    """
    return box_refute(as_points(points, ndim=1)[:, None])


def box_points(p: int) -> Floats:
    """2p points in p dimensions, one in each row, that boxes shatter.

    Method: ±1 on each axis. Each face of a box can shut out one of them alone.

    Cost: O(p²).

    >>> box_points(1)
    array([[ 1.],
           [-1.]])
    """
    p = as_count(p, "p")
    return np.vstack([np.eye(p), -np.eye(p)])


def box_realise(points: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    """A closed box (low, high) that holds just the positive points.

    Method: the tightest box around the positive points, which lies inside all others.

    Cost: O(mp).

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

    Method: +1 on one extreme point for each face. That is at most 2p points, and a closed box
    around them holds the others too.

    Cost: O(p²).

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
