"""Right answers in other styles. Each must earn full marks."""

import numpy as np


# %% One array, and a box that is empty on one axis only
def tightest_box(X, y):
    if 1 not in y:
        return np.eye(X.shape[1])[0], np.zeros(X.shape[1])
    return np.sort(X[y == 1], axis=0)[[0, -1]]


# %% A running minimum and maximum, in plain lists
def tightest_box(X, y):
    low, high = [float("inf")] * len(X[0]), [-float("inf")] * len(X[0])
    for point, label in zip(X, y, strict=True):
        if label == 1:
            low, high = list(map(min, low, point)), list(map(max, high, point))
    return [low, high]
