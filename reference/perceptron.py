"""The batch perceptron."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, Labels, as_sample
from reference.svm import hard_svm

#: Without a separator, the algorithm would never stop.
MAX_UPDATES = 1_000_000


def perceptron(X: ArrayLike, y: ArrayLike) -> tuple[Floats, float, int]:
    """(w, b, updates) with y(w·x + b) > 0 at every point of a linearly separable sample.

    `updates` is the number of perceptron updates that led from w = 0, b = 0 to this w and b.

    Method: while some point has y(w·x + b) ≤ 0, add y·x to w and y to b.

    Cost: O(mp) for each update, of which there are at most `mistake_bound`.

    >>> perceptron([[-0.5], [0.5]], [-1, 1])
    (array([1.]), 0.0, 2)
    """
    X, y = as_sample(X, y, ndim=2)
    w, b = np.zeros(X.shape[1]), 0.0
    for updates in range(MAX_UPDATES + 1):
        margins = y * (X @ w + b)
        worst = margins.argmin()
        if margins[worst] > 0:
            return w, float(b), updates
        w += y[worst] * X[worst]
        b += y[worst]
    raise ValueError(f"No separator after {MAX_UPDATES} updates. Is the sample separable?")


def mistake_bound(X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float) -> float:
    """A bound on the perceptron's updates, in any order, from any (w, b) that separates the sample.

    Method: (R² + 1)B², where R = max ‖x‖, and B is the norm of (w, b) once it is scaled to make the
    least y(w·x + b) equal to 1. The 1 is the constant feature that carries the bias.

    Cost: O(mp).

    >>> mistake_bound([[-0.5], [0.5]], [-1, 1], [1], 0)
    5.0
    """
    X, y = as_sample(X, y, ndim=2)
    w = np.asarray(w, dtype=float)
    if w.shape != X.shape[1:]:
        raise ValueError(f"w must have shape {X.shape[1:]}, not {w.shape}.")
    margin = (y * (X @ w + b)).min()
    if not 0 < margin < np.inf:
        raise ValueError("(w, b) must be finite, with y(w·x + b) > 0 at every point.")
    unit = np.append(w, b) / margin
    return float(((X**2).sum(axis=1).max() + 1) * (unit @ unit))


class PerceptronReport(NamedTuple):
    updates: int
    bound: float


def perceptron_report(X: ArrayLike, y: ArrayLike) -> PerceptronReport:
    """The perceptron's updates on a separable sample, beside the least `mistake_bound` for it.

    Method: the best (w, b) has the widest margin through the origin on the points (x, 1). Adding
    each one's mirror image, with the other label, makes `hard_svm` put its boundary there. Its
    tolerance can make the bound a little too large, but never too small.

    Cost: that of `perceptron`, and of `hard_svm` on 2m points.

    >>> perceptron_report([[-0.5], [0.5]], [-1, 1])
    PerceptronReport(updates=2, bound=5.0)
    """
    X, y = as_sample(X, y, ndim=2)
    _, _, updates = perceptron(X, y)
    lifted = np.column_stack([X, np.ones(len(X))])
    v, _ = hard_svm(np.vstack([lifted, -lifted]), np.append(y, -y))
    return PerceptronReport(updates, mistake_bound(X, y, v[:-1], v[-1]))


def perceptron_counterexample() -> tuple[Floats, Labels]:
    """A separable sample (X, y) on which the perceptron makes more than (RB)² updates.

    Method: near the origin R is small, but each update still moves the bias by 1. Here R = ½ and
    B = 2, so (RB)² = 1, yet either order takes 2 updates.

    Cost: O(1).

    >>> perceptron(*perceptron_counterexample())[2]
    2
    """
    return np.array([[-0.5], [0.5]]), np.array([-1, 1])
