"""Regression against scikit-learn, SciPy and numpy's polynomials."""

import numpy as np
import pytest
from numpy.polynomial import polynomial
from scipy.stats import norm
from sklearn.linear_model import LinearRegression, Ridge

from reference.regression import gaussian_nll, least_squares, poly_fit, ridge

SHAPES = [(1, 1), (3, 6), (4, 3), (50, 4)]


def sample(m, p):
    rng = np.random.default_rng([m, p])
    return rng.normal(2, 1, (m, p)), rng.normal(5, 1, m)


def predict(theta, X):
    return theta[0] + X @ theta[1:]


@pytest.mark.parametrize(("m", "p"), SHAPES)
def test_least_squares_predicts_as_scikit_learn_does_whatever_columns_add_nothing(m, p):
    X, y = sample(m, p)
    fitted = LinearRegression().fit(X, y).predict(X)
    for columns in X, np.column_stack([X, 2 * X[:, 0], np.zeros(m), np.ones(m)]):
        assert predict(least_squares(columns, y), columns) == pytest.approx(fitted)


def test_the_units_of_a_feature_do_not_matter():
    X, y = sample(20, 2)
    units = np.array([1e-12, 1e12])
    assert least_squares(X * units, y) * [1, *units] == pytest.approx(least_squares(X, y))


@pytest.mark.parametrize("M", range(5))
@pytest.mark.parametrize("unit", [1, 1e6])
def test_poly_fit_agrees_with_numpy(M, unit):
    x, y = np.random.default_rng(M).normal(size=(2, 20))
    right = polynomial.polyfit(unit * x, y, M)
    assert poly_fit(unit * x, y, M) == pytest.approx(right, rel=1e-6, abs=0)


def test_a_high_degree_goes_through_the_mean_at_each_point():
    coefficients = poly_fit([0, 2, 2], [1, 4, 6], 5)
    assert polynomial.polyval([0, 2], coefficients) == pytest.approx([1, 5])


@pytest.mark.parametrize(("m", "p"), SHAPES)
@pytest.mark.parametrize("lam", [1e-3, 1, 100])
def test_ridge_agrees_with_scikit_learn(m, p, lam):
    X, y = sample(m, p)
    model = Ridge(alpha=m * lam, fit_intercept=False).fit(np.insert(X, 0, 1, axis=1), y)
    assert ridge(X, y, lam) == pytest.approx(model.coef_)


def test_ridge_survives_a_penalty_that_the_normal_equations_round_away():
    assert ridge([[1, 1], [-1, -1]], [5, 1], 1e-18) == pytest.approx([3, 1, 1])


@pytest.mark.parametrize(("m", "p"), [*SHAPES, (5000, 2)])
@pytest.mark.parametrize("sigma", [0.01, 1, 7])
def test_gaussian_nll_agrees_with_scipy(m, p, sigma):
    X, y = sample(m, p)
    theta = np.arange(1, p + 2)
    right = -norm.logpdf(y, predict(theta, X), sigma).sum()
    assert gaussian_nll(theta, X, y, sigma) == pytest.approx(right)


def test_least_squares_maximises_the_likelihood():
    X, y = sample(30, 3)
    theta = least_squares(X, y)
    for step in [*np.eye(4), *-np.eye(4)]:
        assert gaussian_nll(theta, X, y, 2) < gaussian_nll(theta + step / 1000, X, y, 2)


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (least_squares, ([1, 2], [1, 2]), "shape"),
        (least_squares, ([[1], [2]], [[1], [2]]), "shape"),
        (least_squares, ([[1]], [np.inf]), "finite"),
        (poly_fit, ([1], [1], -1), "at least 0"),
        (poly_fit, ([1], [1], 1.5), "whole"),
        (ridge, ([[1]], [1], 0), "above 0"),
        (ridge, ([[1]], [1, 2], 1), r"shape \(1,\)"),
        (gaussian_nll, ([1], [[1]], [1], 1), "theta must have shape"),
        (gaussian_nll, ([1, 1], [[1]], [1], 0), "above 0"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
