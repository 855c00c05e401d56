"""The eight checks of the race, a point each. Every tool is given this same source.

A check's one parameter is named after the student's function that it receives. It needs numpy
alone and seeds its own data, so it does the same work wherever it is pasted.
"""

import inspect

import numpy as np


def risk_on_uniform_mass(bayes_risk):
    """Your risk is right when all points are equally likely."""
    rng = np.random.default_rng(1)
    for size in (2, 5, 20, 100):
        eta = rng.uniform(size=size)
        risk = bayes_risk(np.full(size, 1 / size), eta)
        wanted = np.minimum(eta, 1 - eta).mean()
        assert abs(risk - wanted) < 1e-9, f"The risk is {wanted:.4f}, not {risk:.4f}."


def risk_on_uneven_mass(bayes_risk):
    """Your risk weighs each point by its probability."""
    rng = np.random.default_rng(2)
    for size in (2, 5, 20, 100):
        px, eta = rng.dirichlet(np.ones(size)), rng.uniform(size=size)
        risk = bayes_risk(px, eta)
        wanted = px @ np.minimum(eta, 1 - eta)
        assert abs(risk - wanted) < 1e-9, f"The risk is {wanted:.4f}, not {risk:.4f}."


def stump_on_separable_data(stump_erm):
    """Your stump makes no mistake when the positive points lie left of the negative ones."""
    rng = np.random.default_rng(3)
    for m in (4, 10, 30):
        x = rng.normal(size=m)
        y = np.where(x <= np.quantile(x, 0.3), 1, -1)
        threshold, sign = stump_erm(x, y)
        mistakes = np.sum(np.where(x <= threshold, sign, -sign) != y)
        assert mistakes == 0, f"Your stump gets {mistakes} of {m} points wrong."


def stump_on_noisy_data(stump_erm):
    """No stump makes fewer mistakes than yours on noisy labels."""
    rng = np.random.default_rng(4)
    for m, side in ((8, 1), (20, -1), (40, -1)):
        x = rng.normal(size=m)
        y = np.where(x <= 0.3, side, -side) * rng.choice([1, -1], size=m, p=[0.85, 0.15])
        threshold, sign = stump_erm(x, y)
        mistakes = np.sum(np.where(x <= threshold, sign, -sign) != y)
        by_cut = np.sum(np.where(x <= x[:, None], 1, -1) != y, axis=1)
        least = min(by_cut.min(), m - by_cut.max())
        assert mistakes == least, f"Your stump makes {mistakes} mistakes; the best makes {least}."


def perceptron_on_centred_data(perceptron):
    """Your halfspace separates data that a plane through the origin separates."""
    rng = np.random.default_rng(5)
    for m, p in ((6, 2), (20, 2), (40, 5)):
        y = rng.choice([1, -1], size=m)
        X = rng.normal(size=(m, p))
        X[:, 0] = y * rng.uniform(0.3, 2, size=m)
        w, b, _ = perceptron(X, y)
        mistakes = np.sum(y * (X @ w + b) <= 0)
        assert mistakes == 0, f"{mistakes} of {m} points are not strictly on their side."


def perceptron_on_shifted_data(perceptron):
    """Your halfspace separates data that needs a bias."""
    rng = np.random.default_rng(6)
    for m, p in ((6, 1), (20, 2)):
        y = np.resize([1, -1], m)
        X = rng.normal(size=(m, p))
        X[:, 0] = 2 + y * rng.uniform(0.4, 1.5, size=m)
        w, b, _ = perceptron(X, y)
        mistakes = np.sum(y * (X @ w + b) <= 0)
        assert mistakes == 0, f"{mistakes} of {m} points are not strictly on their side."


def box_around_positives(tightest_box):
    """Your box touches the outermost positive points and ignores the negative ones."""
    rng = np.random.default_rng(7)
    for m, p in ((4, 1), (20, 2), (100, 5)):
        X, y = rng.normal(size=(m, p)), np.resize([1, -1], m)
        wanted = X[y == 1].min(axis=0), X[y == 1].max(axis=0)
        assert np.allclose(tightest_box(X, y), wanted), f"The tightest box is {wanted}."


def box_without_positives(tightest_box):
    """Your box is empty when no point is positive."""
    rng = np.random.default_rng(8)
    for m, p in ((1, 1), (10, 3)):
        low, high = tightest_box(rng.normal(size=(m, p)), np.full(m, -1))
        assert np.any(np.greater(low, high)), "An empty box has low > high on some axis."


CHECKS = (
    risk_on_uniform_mass,
    risk_on_uneven_mass,
    stump_on_separable_data,
    stump_on_noisy_data,
    perceptron_on_centred_data,
    perceptron_on_shifted_data,
    box_around_positives,
    box_without_positives,
)


def exercise_of(check) -> str:
    (name,) = inspect.signature(check).parameters
    return name
