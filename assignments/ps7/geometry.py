"""Random positions for the samples of both SVMs."""

import numpy as np


def turned(rng, X):
    """The points after a random rotation or reflection, to two decimals."""
    X = np.asarray(X, dtype=float)
    rotation, _ = np.linalg.qr(rng.normal(size=(X.shape[1], X.shape[1])))
    return (X @ rotation).round(2) + 0.0  # adding 0 removes -0
