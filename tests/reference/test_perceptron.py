"""The perceptron's bound against SciPy's shortest separator."""

import numpy as np
import pytest
from scipy.optimize import nnls

from reference.perceptron import (
    mistake_bound,
    perceptron,
    perceptron_counterexample,
    perceptron_report,
)


def squares_of_R_and_B(X, y):
    """The least ‖v‖ with Zv ≥ 1, by way of non-negative least squares."""
    Z = y[:, None] * np.column_stack([X, np.ones(len(X))])
    A, target = np.vstack([Z.T, np.ones(len(Z))]), np.append(np.zeros(Z.shape[1]), 1)
    residual = A @ nnls(A, target)[0] - target
    v = -residual[:-1] / residual[-1]
    assert (Z @ v).min() == pytest.approx(1)
    return (X**2).sum(axis=1).max(), v @ v


@pytest.mark.parametrize("seed", range(30))
def test_the_report_holds_the_least_bound_and_keeps_to_it(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-4, 5, (rng.integers(1, 20), rng.integers(1, 4)))
    w, b = 2 * rng.integers(-2, 3, X.shape[1]), 2 * rng.integers(-2, 3) + 1  # odd scores
    y = np.sign(X @ w + b)
    R2, B2 = squares_of_R_and_B(X, y)
    updates, bound = perceptron_report(X, y)
    assert updates == perceptron(X, y)[2]
    assert bound == pytest.approx((R2 + 1) * B2, rel=1e-3)
    assert updates <= bound * (1 + 1e-12) <= mistake_bound(X, y, w, b) * (1 + 1e-3)


def test_a_thin_margin():
    assert perceptron_report([[30], [31]], [-1, 1]) == (3725, pytest.approx(962 * 3725, rel=1e-3))


def test_the_bound_does_not_depend_on_the_scale_of_the_separator():
    for scale in 1e-200, 1, 1e200:
        assert mistake_bound([[0], [1]], [-1, 1], [2 * scale], -scale) == pytest.approx(10)


def test_the_counterexample_breaks_the_bound_without_its_repair():
    X, y = perceptron_counterexample()
    R2, B2 = squares_of_R_and_B(X, y)
    for order in [0, 1], [1, 0]:
        assert R2 * B2 + 0.5 < perceptron(X[order], y[order])[2] <= (R2 + 1) * B2


@pytest.mark.parametrize(
    ("w", "b", "complaint"),
    [([1, 1], 0, "shape"), ([1], 0, "> 0"), ([-2], 1, "> 0"), ([2], np.nan, "finite")],
)
def test_a_bad_separator_is_named(w, b, complaint):
    with pytest.raises(ValueError, match=complaint):
        mistake_bound([[0], [1]], [-1, 1], w, b)
