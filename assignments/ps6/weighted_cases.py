"""Reading a stump, finding the least weighted error by brute force, and samples to try."""

import numpy as np

from grader.kit import number


def read_stump(X, axis, threshold, sign):
    axis, sign, p = number(axis, "the axis"), number(sign, "the sign"), X.shape[1]
    assert axis in range(p), f"The axis must be a whole number from 0 to {p - 1}, not {axis:g}."
    assert sign in (-1, 1), f"The sign must be -1 or +1, not {sign:g}."
    return int(axis), number(threshold, "the threshold"), int(sign)


def predict(X, axis, threshold, sign):
    return np.where(X[:, axis] <= threshold, sign, -sign)


def least_error(X, y, weights):
    says_plus = X[:, None, :] >= X  # cut, point, axis
    errors = weights @ (says_plus != (y == 1)[:, None])
    return min(errors.min(), weights.sum() - errors.max())


def distinct_values(rng, m, p):
    """Points in tenths, no two of them level on any axis."""
    return np.column_stack([rng.choice(2000, m, replace=False) - 1000 for _ in range(p)]) / 10


def on_a_line(rng, *columns):
    """Points in increasing order with these labels, weights and so on, then all shuffled alike."""
    m = len(columns[0])
    X, order = np.sort(distinct_values(rng, m, 1), axis=0), rng.permutation(m)
    return [np.array(values)[order] for values in (X, *columns)]
