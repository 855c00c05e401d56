"""Tail bounds: how unlikely it is that a sum, or the largest of several variables, strays far."""

from math import exp, log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import as_count, as_delta, as_points, as_positive, as_probabilities


def hoeffding(eps: float, ranges: ArrayLike) -> float:
    """Hoeffding's bound on P(|T - E[T]| > eps), where T is a sum of independent variables.

    `ranges` has a row (a, b) for each variable, which lies between a and b. The bound may exceed 1.

    Method: 2 exp(-2·eps² / Σ(b - a)²), half of it for each tail. A constant sum never strays.

    Cost: O(n) for n variables.

    >>> round(hoeffding(10, [(0, 1)] * 100), 4)
    0.2707
    """
    eps, ranges = as_positive(eps, "eps"), as_points(ranges, ndim=2)
    if ranges.shape[1] != 2 or (ranges[:, 0] > ranges[:, 1]).any():
        raise ValueError(f"Each range must be a pair (a, b) with a ≤ b, but they are {ranges}.")
    a, b = ranges.T
    spread = float(np.sum((b - a) ** 2))
    return 2 * exp(-2 * eps**2 / spread) if spread else 0.0


def coin_radius(m: int, delta: float) -> float:
    """The eps at which Hoeffding's two-sided bound for the mean of m tosses equals delta.

    With probability at least 1 - delta, the share of heads is within eps of the coin's bias.

    Method: solve 2 exp(-2m·eps²) = delta, so eps = √(ln(2/delta) / 2m).

    Cost: O(1).

    >>> round(coin_radius(500, 0.02), 4)
    0.0679
    """
    m, delta = as_count(m, "m"), as_delta(delta)
    return sqrt((log(2) - log(delta)) / (2 * m))


def union_bound(probs: ArrayLike, values: ArrayLike, eps: float) -> tuple[float, float]:
    """The pair (P(some X_i > eps), the sum over i of P(X_i > eps)).

    Outcome j has probability probs[j], and there X_i takes the value values[j, i].

    Method: both are expectations, of whether any event occurs and of how many do. The first is at
    most the second at every outcome, which proves the union bound.

    Cost: O(kn) for k outcomes and n variables.

    >>> union_bound([0.25, 0.75], [[3, 3], [0, 1]], 1)
    (0.25, 0.5)
    """
    probs, values = as_probabilities(probs, "probs"), as_points(values, ndim=2)
    if len(probs) != len(values) or not np.isclose(probs.sum(), 1):
        raise ValueError(f"probs must be {len(values)} numbers that sum to 1, not {probs}.")
    if np.isnan(eps):
        raise ValueError("eps must be a number, not NaN.")
    occurs = values > eps
    return float(probs @ occurs.any(axis=1)), float(probs @ occurs.sum(axis=1))
