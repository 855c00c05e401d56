"""Boosting: a weighted vote of stumps, each fitted to what the ones before it got wrong."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import as_count, as_sample
from reference.stumps import weighted_stump


def adaboost(X: ArrayLike, y: ArrayLike, T: int) -> list[tuple[float, int, float, int]]:
    """The rounds of AdaBoost over stumps, in order: a list of (alpha, axis, threshold, sign).

    There are T rounds, or fewer if a best stump's weighted error is 0 or 1/2.

    Method: each round takes a stump of least weighted error eps, gives it the vote
    alpha = ½ ln((1 - eps)/eps), and moves weight to its mistakes until they hold half. The sign of
    the vote then has a training error of at most the product of 2√(eps(1 - eps)) over the rounds.

    Cost: O(Tpm log m).

    >>> rounds = adaboost([[1], [2], [3]], [1, -1, 1], 3)
    >>> [round(alpha, 3) for alpha, *stump in rounds]
    [0.347, 0.549, 0.805]
    """
    (X, y), T = as_sample(X, y, ndim=2), as_count(T, "T")
    weights, rounds = np.ones(len(y)) / len(y), []
    for _ in range(T):
        axis, threshold, sign = weighted_stump(X, y, weights)
        h = np.where(X[:, axis] <= threshold, sign, -sign)
        if (h == y).all():  # alpha would be infinite, and this stump alone will do
            return [(1.0, axis, threshold, sign)]
        eps = weights[h != y].sum()
        alpha = np.log((1 - eps) / eps) / 2
        rounds.append((float(alpha), axis, threshold, sign))
        weights *= np.exp(-alpha * y * h)
        weights /= weights.sum()
    return rounds
