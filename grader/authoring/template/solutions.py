"""The answers. Students get each function's signature and docstring, and nothing else."""

import numpy as np


def empirical_risk(predictions, labels):
    """The share of the points at which the prediction differs from the label."""
    return np.mean(predictions != labels)


coin_risk = 0.5
best_constant = "b"
