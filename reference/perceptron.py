"""The batch perceptron."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_sample

#: Without a separator, the algorithm would never stop.
MAX_UPDATES = 1_000_000


def perceptron(X: ArrayLike, y: ArrayLike) -> tuple[Floats, float, int]:
    """(w, b, updates) with y(w·x + b) > 0 at every point of a linearly separable sample.

    `updates` is the number of perceptron updates that led from w = 0, b = 0 to this w and b.

    >>> perceptron([[-0.5], [0.5]], [-1, 1])
    (array([1.]), 0.0, 2)
    """
    X, y = as_sample(X, y, ndim=2)
    w, b = np.zeros(X.shape[1]), 0.0
    # If every ‖x‖ ≤ R, and some (w, b) of norm B has y(w·x + b) ≥ 1 throughout, this takes at most
    # (R² + 1)B² updates, each costing O(mp). The 1 is the constant feature that carries the bias.
    for updates in range(MAX_UPDATES + 1):
        margins = y * (X @ w + b)
        worst = margins.argmin()
        if margins[worst] > 0:
            return w, float(b), updates
        w += y[worst] * X[worst]
        b += y[worst]
    raise ValueError(f"No separator after {MAX_UPDATES} updates. Is the sample separable?")
