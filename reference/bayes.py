"""The best possible classifier on a finite domain, where eta[i] = P(y = 1 | x = i)."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Labels, as_probabilities


def bayes_classifier(eta: ArrayLike) -> Labels:
    """The likelier label, 0 or 1, at each point: no classifier has a smaller risk.

    Where eta is 1/2 both labels are equally good, and this picks 1. Cost: O(m).

    >>> bayes_classifier([0.1, 0.5, 0.8])
    array([0, 1, 1])
    """
    return (as_probabilities(eta, "eta") >= 0.5).astype(np.int64)


def bayes_risk(px: ArrayLike, eta: ArrayLike) -> float:
    """The risk of the Bayes classifier, E[min(eta, 1 - eta)], where px[i] = P(x = i).

    Given x, the likelier label is wrong exactly when the other one is drawn. Cost: O(m).

    >>> bayes_risk([0.75, 0.25], [1.0, 0.5])
    0.125
    """
    px, eta = as_probabilities(px, "px"), as_probabilities(eta, "eta")
    if px.shape != eta.shape:
        raise ValueError(f"px and eta must have the same length, not {len(px)} and {len(eta)}.")
    if not np.isclose(px.sum(), 1):
        raise ValueError(f"px must sum to 1, not {px.sum()}.")
    return float(px @ np.minimum(eta, 1 - eta))
