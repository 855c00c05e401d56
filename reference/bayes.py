"""The best possible classifier on a finite domain, where eta[i] = P(y = 1 | x = i)."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Labels, as_distribution, as_probabilities


def bayes_classifier(eta: ArrayLike) -> Labels:
    """A label, 0 or 1, for each point, such that no classifier has a smaller risk.

    eta[i] = P(y = 1 | x = i). Where both labels are equally good, either will do.

    Method: the likelier label is wrong less often. At 1/2 this picks 1.

    Cost: O(m).

    >>> bayes_classifier([0.1, 0.5, 0.8])
    array([0, 1, 1])
    """
    return (as_probabilities(eta, "eta") >= 0.5).astype(np.int64)


def bayes_risk(px: ArrayLike, eta: ArrayLike) -> float:
    """The least risk that any classifier has under the 0-1 loss.

    px[i] = P(x = i) and eta[i] = P(y = 1 | x = i).

    Method: given x, the likelier label is wrong exactly when the other one is drawn, so the risk
    is Σ px·min(eta, 1 - eta).

    Cost: O(m).

    >>> bayes_risk([0.75, 0.25], [1.0, 0.5])
    0.125
    """
    px, eta = as_distribution(px, eta)
    return float(px @ np.minimum(eta, 1 - eta))
