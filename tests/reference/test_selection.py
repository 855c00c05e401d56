"""Model selection against 50-digit arithmetic, and stability against scikit-learn."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from reference.selection import replace_one, srm_select, stability_bound


def test_srm_chooses_the_least_bound():
    rng, winners = np.random.default_rng(0), set()
    risks, sizes, delta = [0.4, 0.25, 0.15, 0.1], [1, 1000, 10**30, 2**5000], 0.05
    for _ in range(100):
        weights, m = rng.dirichlet(np.ones(4)), int(10 ** rng.uniform(0, 7))
        with localcontext(prec=50):
            bounds = [
                Decimal(risk) + ((2 * size / Decimal(weight * delta)).ln() / (2 * m)).sqrt()
                for risk, size, weight in zip(risks, sizes, weights, strict=True)
            ]
        winners.add(winner := srm_select(risks, sizes, weights, m, delta))
        assert bounds[winner] == min(bounds)
    assert winners == {0, 1, 2, 3}


def test_srm_prefers_the_heavier_of_two_like_classes():
    assert srm_select([0.1, 0.1], np.array([2**62, 2**62]), [0.1, 0.9], 10, 0.1) == 1


@pytest.mark.parametrize("i", range(4))
def test_replace_one_agrees_with_scikit_learn_and_leaves_its_arguments(i):
    rng = np.random.default_rng(i)
    X, y = rng.normal(size=(5, 2)), rng.normal(size=5)
    A, before = np.insert(X, 0, 1, axis=1), X.tobytes() + y.tobytes()
    first, second = (
        Ridge(alpha=4 * 0.3, fit_intercept=False).fit(A[rows], y[rows]).coef_
        for rows in (np.arange(4), np.arange(5) != i)
    )
    distance = replace_one(X[:4], y[:4], 0.3, i, X[4], y[4])
    assert distance == pytest.approx(np.linalg.norm(first - second))
    assert X.tobytes() + y.tobytes() == before
    assert replace_one(X, y, 0.3, i, X[i], y[i]) == 0


def test_the_stability_bound_is_twice_what_a_linear_loss_attains():
    # The loss w·z is rho-Lipschitz for |z| ≤ rho, and its regularised minimiser is -mean(z)/2lam.
    rho, lam, z = 3, 0.7, np.array([3, 1, -2, 0, 2])
    before, after = -z.mean() / (2 * lam), -np.mean([-rho, *z[1:]]) / (2 * lam)
    assert stability_bound(rho, lam, len(z)) == pytest.approx(2 * abs(after - before) * rho)


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (srm_select, ([], [], [], 5, 0.1), "weights"),
        (srm_select, ([0, 0], [1, 1], [1, 0], 5, 0.1), "positive"),
        (srm_select, ([0, 0], [1, 1], [0.6, 0.6], 5, 0.1), "at most 1"),
        (srm_select, ([0], [1, 1], [0.5, 0.5], 5, 0.1), "risks must have shape"),
        (srm_select, ([0, 0], [1], [0.5, 0.5], 5, 0.1), "sizes must have shape"),
        (srm_select, ([0], [0], [1], 5, 0.1), "at least 1"),
        (srm_select, ([0], [1], [0.5], 5, 1.5), "delta"),
        (replace_one, ([[1]], [1], 1, 1, [1], 1), "from 0 to 0"),
        (replace_one, ([[1, 2]], [1], 1, 0, [1], 1), "x_new must have shape"),
        (replace_one, ([[1]], [1], 1, 0, [1], np.nan), "finite"),
        (stability_bound, (1, 0, 5), "above 0"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
