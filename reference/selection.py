"""Two ways to control a rich model: a penalty for the size of its class, and stability."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import (
    as_count,
    as_delta,
    as_index,
    as_points,
    as_positive,
    as_probabilities,
    as_vector,
)
from reference.regression import ridge
from reference.uniform import finite_radius


def srm_select(risks: ArrayLike, sizes: ArrayLike, weights: ArrayLike, m: int, delta: float) -> int:
    """The index of a class that structural risk minimisation chooses. At a tie, any will do.

    Class j has sizes[j] hypotheses, the weight weights[j], and risks[j] as its least training
    error on m examples. All the bounds together may fail with probability delta.

    Method: let class j fail with probability weights[j]·delta. Then all true risks are at most
    risk + √(ln(2·size / (weight·delta)) / 2m) at once, and the least such bound wins.

    Cost: O(n) for n classes.

    >>> [srm_select([0.2, 0.1], [10, 10**9], [0.5, 0.5], m, 0.05) for m in (50, 5000)]
    [0, 1]
    """
    weights, delta = as_probabilities(weights, "weights"), as_delta(delta)
    if not (weights.all() and 0 < weights.sum() <= 1 + 1e-9):
        raise ValueError(f"The weights must be positive and sum to at most 1, but are {weights}.")
    risks = as_vector(as_probabilities(risks, "risks"), "risks", len(weights))
    sizes = np.asarray(sizes, dtype=object)  # a size may be too large for a float
    if sizes.shape != weights.shape:
        raise ValueError(f"sizes must have shape {weights.shape}, not {sizes.shape}.")
    radii = [finite_radius(sizes[j], m, weight * delta) for j, weight in enumerate(weights)]
    return int(np.argmin(risks + radii))


def replace_one(
    X: ArrayLike, y: ArrayLike, lam: float, i: int, x_new: ArrayLike, y_new: float
) -> float:
    """How far the ridge solution moves when example i is replaced by (x_new, y_new).

    That is the Euclidean distance between the two vectors theta, intercepts included.

    Method: fit twice. The penalty makes the objective strongly convex, so one example in m can
    move its minimiser only a little.

    Cost: O((m + p) p²).

    >>> round(replace_one([[0], [0]], [1, 5], 1, 0, [0], 9), 6)
    2.0
    """
    X = as_points(X, ndim=2)
    m, p = X.shape
    y, i = as_vector(y, "y", m), as_index(i, "i", m)
    X_changed, y_changed = X.copy(), y.copy()
    X_changed[i], y_changed[i] = as_vector(x_new, "x_new", p), y_new
    return float(np.linalg.norm(ridge(X, y, lam) - ridge(X_changed, y_changed, lam)))


def stability_bound(rho: float, lam: float, m: int) -> float:
    """A bound on how much the loss at any example changes when one of m examples is replaced.

    The learner minimises the mean loss plus lam·‖w‖², and the loss is convex and rho-Lipschitz
    in w. The expected gap between true risk and training error has the same bound.

    Method: strong convexity keeps the two minimisers within 2·rho / (lam·m) of each other, so
    their losses differ by at most 2·rho² / (lam·m). Using it at both minimisers halves this.

    Cost: O(1).

    >>> stability_bound(2, 0.5, 100)
    0.16
    """
    return 2 * as_positive(rho, "rho") ** 2 / (as_positive(lam, "lam") * as_count(m, "m"))
