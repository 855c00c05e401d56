"""Samples for regression, and the judgement of a fit by its objective."""

import numpy as np

from grader.kit import Wrong, array


def with_ones(X):
    return np.insert(X, 0, 1, axis=1)


def near_a_plane(rng, m, p):
    """Different halves in each column, and noisy targets. The intercept is the largest term."""
    X = np.column_stack([rng.choice(np.arange(-8, 13), m, replace=m > 21) for _ in range(p)]) / 2
    return X, rng.integers(8, 13) + X @ rng.choice([-2, -1, 1, 2], p) + rng.integers(-2, 3, m) / 4


def check_fit(answer, A, y, hint, lam=0):
    """Passes any theta with the least value of mean((A theta - y)²) + lam·‖theta‖²."""
    m, n = A.shape
    theta = array(answer, (n,), "the coefficients")
    assert (abs(theta) < 1e100).all(), "Your coefficients have blown up. Is a matrix singular?"
    if lam:
        best = np.linalg.solve(A.T @ A + m * lam * np.eye(n), A.T @ y)
    else:
        best = np.linalg.pinv(A, 1e-10) @ y

    def objective(theta, y):
        return np.mean((A @ theta - y) ** 2) + lam * theta @ theta

    least = objective(best, y)

    def excess(theta):  # equal to objective(theta, y) - least, but never negative by rounding
        return objective(theta - best, 0)

    if excess(theta) <= (tolerance := 1e-6 * (1 + least)):
        return
    if min(excess(theta[::-1]), excess(np.roll(theta, 1))) <= tolerance:
        hint = "The numbers are right, but in which order should they come?"
    name = "penalised error" if lam else "mean squared error"
    is_unique = lam or np.linalg.matrix_rank(A) == n
    raise Wrong(
        f"Your coefficients give a {name} of {least + excess(theta):.7g}, but "
        f"{round(least, 12):.7g} is possible. {hint}",
        ("" if is_unique else "coefficients such as ") + str((best.round(6) + 0).tolist()),
    )
