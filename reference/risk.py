"""Risk on a sample, how it can mislead, and the two parts of a classifier's excess risk."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Labels, as_distribution, as_index, as_points, as_table, as_vector


def empirical_risk(pred: ArrayLike, y: ArrayLike, loss: str) -> float:
    """The empirical risk of the predictions `pred` on a sample with labels `y`.

    `loss` is "01" or "squared".

    Method: the mean over the sample of 1{pred ≠ y}, or of (pred - y)². For a predictor that was
    fixed beforehand, its expectation is the true risk.

    Cost: O(m).

    >>> empirical_risk([1, -1, 1, 1], [1, 1, 1, 1], "01")
    0.25
    >>> empirical_risk([1, -1, 1, 1], [1, 1, 1, 1], "squared")
    1.0
    """
    if loss not in ("01", "squared"):
        raise ValueError(f'loss must be "01" or "squared", not {loss!r}.')
    pred = as_points(pred, ndim=1)
    y = as_vector(y, "y", len(pred))
    return float(np.mean(pred != y if loss == "01" else (pred - y) ** 2))


def memoriser(x: ArrayLike, y: ArrayLike, queries: ArrayLike) -> Labels:
    """A label for each query q: 1 if the pair (q, 1) is in the sample (x, y), and otherwise 0.

    Method: look each query up among the positive points. The training error is 0 unless a point
    has both labels, yet the true risk is P(y = 1) whenever x has no atoms.

    Cost: O((m + n) log(m + n)) for n queries.

    >>> memoriser([3, 5, 5, 8], [0, 1, 0, 1], [8, 3, 5, 6])
    array([1, 0, 1, 0])
    """
    x, queries = as_points(x, ndim=1), as_points(queries, ndim=1)
    y = as_vector(y, "y", len(x))
    if not np.isin(y, (0, 1)).all():
        raise ValueError(f"The labels must be 0 or 1, not {np.unique(y)}.")
    return np.isin(queries, x[y == 1]).astype(np.int64)


def error_split(px: ArrayLike, eta: ArrayLike, H: ArrayLike, k: int) -> tuple[float, float]:
    """(estimation error, approximation error) of the classifier H[k] in the class H.

    px[i] = P(x = i) and eta[i] = P(y = 1 | x = i). Each row of H labels every point 0 or 1.

    Method: with L the risk and L* the Bayes risk, L(h) - L* = (L(h) - min L) + (min L - L*), where
    the minimum is over H. Measuring from L* at each point keeps both parts ≥ 0 in floats too.

    Cost: O(n m) for n classifiers on m points.

    >>> error_split([0.5, 0.5], [0.25, 1.0], [[0, 0], [1, 1]], 0)
    (0.25, 0.25)
    """
    (px, eta), H = as_distribution(px, eta), as_table(H, "H", (0, 1))
    if H.shape[1] != len(px):
        raise ValueError(f"H must have a column for each of {len(px)} points, not {H.shape[1]}.")
    k = as_index(k, "k", len(H))
    errors = np.where(H == 1, 1 - eta, eta)  # P(h(x) ≠ y | x), for each h and x
    excess = (errors - np.minimum(eta, 1 - eta)) @ px
    return float(excess[k] - excess.min()), float(excess.min())
