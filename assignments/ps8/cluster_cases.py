"""Points to cluster. Coordinates are quarters, so the mean of equal points is exact."""

import numpy as np


def distances(X, others):
    return np.linalg.norm(X[:, None] - others, axis=2)


def groups(rng, k, size, p):
    """k tight groups far apart along the first axis, one after the other, and their middles."""
    middles = rng.integers(-2, 3, (k, p)).astype(float)
    middles[:, 0] = 20 * (np.arange(k) - k // 2)
    return np.repeat(middles, size, axis=0) + rng.integers(-4, 5, (k * size, p)) / 4, middles


def scattered(rng, m, p):
    return rng.integers(-40, 41, (m, p)) / 4


def corner(rng):
    """The first point is nearer to the second, but by the sum of the differences to the third."""
    return np.array([[0.0, 0], [4, 4], [-7, 0]]) + rng.integers(-5, 6, 2)
