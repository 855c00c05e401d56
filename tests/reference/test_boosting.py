from fractions import Fraction
from math import log

import numpy as np
import pytest

from reference.boosting import adaboost


def predict(X, axis, threshold, sign):
    return np.where(X[:, axis] <= threshold, sign, -sign)


@pytest.mark.parametrize("seed", range(10))
def test_the_rounds_replay_in_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(6, size=(14, 2)), rng.choice([-1, 1], 14)
    stumps = [predict(X, axis, t, s) for axis in (0, 1) for t in range(-1, 6) for s in (1, -1)]
    weights, votes, bound = np.full(14, Fraction(1, 14)), 0, 1
    rounds = adaboost(X, y, 8)
    assert len(rounds) == 8
    for alpha, *stump in rounds:
        h = predict(X, *stump)
        eps = weights[h != y].sum()
        assert eps == min(weights[other != y].sum() for other in stumps)
        assert alpha == pytest.approx(log((1 - eps) / eps) / 2)
        weights = np.where(h != y, weights / (2 * eps), weights / (2 * (1 - eps)))
        votes, bound = votes + alpha * h, bound * 2 * (eps * (1 - eps)) ** 0.5
        assert np.mean(y * votes <= 0) <= bound


def test_a_long_run_stays_finite_and_fits_an_interval():
    X = np.arange(30.0)[:, None]
    y = np.where(abs(X[:, 0] - 12) < 6, 1, -1)
    votes = sum(alpha * predict(X, *stump) for alpha, *stump in adaboost(X, y, 4000))
    assert np.isfinite(votes).all() and (y * votes > 0).all()


@pytest.mark.parametrize("y", [[1, -1], [-1, -1]])
def test_a_perfect_stump_ends_it(y):
    X = np.array([[1.0], [np.nextafter(1, 2)]])
    [(alpha, *stump)] = adaboost(X, y, 5)
    assert 0 < alpha < np.inf and predict(X, *stump).tolist() == y


def test_no_stump_gets_a_vote_on_xor():
    rounds = adaboost([[0, 0], [0, 1], [1, 0], [1, 1]], [1, -1, -1, 1], 3)
    assert [alpha for alpha, *_ in rounds] == [0, 0, 0]


@pytest.mark.parametrize(
    ("X", "y", "T", "words"),
    [([[1]], [1], 0, "T must"), ([[1]], [0], 1, "-1 or"), ([1], [1], 1, "shape")],
)
def test_bad_input_is_refused(X, y, T, words):
    with pytest.raises(ValueError, match=words):
        adaboost(X, y, T)
