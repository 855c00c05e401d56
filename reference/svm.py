"""Support vector machines, and the Rademacher complexity that explains why a margin helps."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_points, as_positive, as_sample
from reference.uniform import sign_vectors

#: Both solvers stop once they have proved themselves this close to the optimum, as a share of it.
SVM_TOLERANCE = 1e-4
MAX_SVM_STEPS = 200_000


def hard_svm(X: ArrayLike, y: ArrayLike) -> tuple[Floats, float]:
    """The (w, b) with the least ‖w‖ among those that have y(w·x + b) ≥ 1 at every point.

    The sample is strictly separable, and holds both labels.

    Method: w points along the shortest vector z in the convex hull of the differences, positive
    point minus negative point. Wolfe's algorithm finds it: take in the difference with the least
    product with z, and shorten z within the hull of those held. The widest gap between the classes
    is at least their gap along z and at most ‖z‖, so stop when these agree to 0.01%. Rounding can
    prevent that, with a ValueError, if the gap is below about 1e-5 of the sample's width.

    Cost: O(mp + p³) for each difference taken in or dropped; in practice, a few times p of those.

    >>> hard_svm([[1, 0], [3, 0], [4, 2]], [-1, 1, 1])
    (array([1., 0.]), -2.0)
    """
    X, y = as_sample(X, y, ndim=2)
    positive, negative = X[y == 1], X[y == -1]
    if not (len(positive) and len(negative)):
        raise ValueError("The sample must hold both labels, or no margin is the widest.")
    held, weights, previous = positive[:1] - negative[:1], np.ones(1), np.inf
    while 0 < (z := weights @ held) @ z < previous:
        previous = z @ z
        plus = positive[((positive - X[0]) @ z).argmin()]  # far from 0, rounding would hide the gap
        minus = negative[((negative - X[0]) @ z).argmax()]
        gap = z @ (plus - minus)
        if gap >= (1 - SVM_TOLERANCE) * (z @ z):
            w = 2 * z / gap
            return w, float(1 - w @ plus)
        held, weights = _shorten_in_hull(np.vstack([held, plus - minus]), np.append(weights, 0))
    raise ValueError("Found no widest margin. Is the sample separable? If barely, use soft_svm.")


def _shorten_in_hull(held: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Walk to the shortest vector of the rows' affine hull, dropping rows whose weight runs out."""
    while True:
        others = np.linalg.lstsq((held[0] - held[1:]).T, held[0])[0]
        target = np.append(1 - others.sum(), others)
        falling = np.flatnonzero(target < 0)
        if not falling.size:
            return held, target
        reach = weights[falling] / (weights - target)[falling]
        weights = weights + reach.min() * (target - weights)
        kept = np.arange(len(held)) != falling[reach.argmin()]
        held, weights = held[kept], weights[kept]


def soft_svm(X: ArrayLike, y: ArrayLike, lam: float) -> Floats:
    """The w that minimises lam·‖w‖² plus the mean of max(0, 1 - y·w·x) over the sample.

    There is no bias, and lam > 0.

    Method: coordinate ascent on the dual. Weights alpha in [0, 1] give w = Σ alpha·y·x / (2·lam·m),
    and mean(alpha) - lam·‖w‖² is at most the optimum. The objective exceeds this by a sum with a
    term for each point. Give the point with the largest term its best weight, until the sum is
    below 0.01% of the optimum.

    Cost: O(mp) a step. The steps grow with m and with max‖x‖²/lam, and after 200,000 of them a
    ValueError is raised.

    >>> soft_svm([[2], [-1]], [1, -1], lam=1)
    array([0.5])
    """
    X, y = as_sample(X, y, ndim=2)
    lam, signed = as_positive(lam, "lam"), y[:, None] * X
    scale, lengths = 2 * lam * len(X), np.sum(X**2, axis=1)
    alpha = np.where(lengths == 0, 1.0, 0.0)  # no w helps a point at the origin
    for _ in range(MAX_SVM_STEPS):
        w: Floats = alpha @ signed / scale
        slack = 1 - signed @ w
        excess = np.maximum(0, slack) - alpha * slack
        if excess.mean() <= SVM_TOLERANCE * (alpha.mean() - lam * (w @ w)):
            return w
        i = excess.argmax()
        alpha[i] = min(1, max(0, alpha[i] + scale * slack[i] / lengths[i]))
    raise ValueError(f"No minimum after {MAX_SVM_STEPS} steps. Scale X down, or raise lam.")


def linear_rademacher(X: ArrayLike, B: float) -> float:
    """The empirical Rademacher complexity of the functions x ↦ w·x with ‖w‖ ≤ B, on the rows of X.

    Method: by Cauchy-Schwarz the best w for the signs σ points along Σ σ_i·x_i, which leaves
    B·E‖Σ σ_i·x_i‖/m. By Jensen's inequality that is at most B·max‖x‖/√m.

    Cost: O(2^m·mp), for m ≤ 20.

    >>> linear_rademacher([[3, 0], [0, 4]], B=2)
    5.0
    """
    X, B = as_points(X, ndim=2), as_positive(B, "B")
    return float(B * np.linalg.norm(sign_vectors(len(X)) @ X, axis=1).mean() / len(X))
