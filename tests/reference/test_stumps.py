"""Stumps against a search of every labelling in exact arithmetic, and against scikit-learn."""

from fractions import Fraction
from math import inf, nan, nextafter

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from reference.stumps import (
    stump_erm,
    stump_erm_multi,
    stump_erm_multi_quadratic,
    stump_erm_quadratic,
    stump_realisable,
    weighted_stump,
)

# Few values, so that ties are common, and among them adjacent floats and extremes.
AFTER_ONE = nextafter(1, 2)
VALUES = [-1e308, -2.5, -0.0, 0.0, 5e-324, 1.0, AFTER_ONE, nextafter(AFTER_ONE, 2), 3.0, 1e308]


def samples(count=200):
    rng = np.random.default_rng(5)
    for _ in range(count):
        m, p = rng.integers(1, 10), rng.integers(1, 4)
        yield rng.choice(VALUES, (m, p)), rng.choice([-1, 1], m)


def error(x, y, threshold, sign, weights=None):
    wrong = [i for i in range(len(y)) if y[i] != (sign if x[i] <= threshold else -sign)]
    return len(wrong) if weights is None else sum(Fraction(weights[i]) for i in wrong)


def least_error(columns, y, weights=None):
    return min(error(x, y, t, s, weights) for x in columns for t in [-inf, *x] for s in (1, -1))


@pytest.mark.parametrize("learner", [stump_erm, stump_erm_quadratic])
def test_fewest_mistakes_on_the_line(learner):
    for X, y in samples():
        assert error(X[:, 0], y, *learner(X[:, 0], y)) == least_error([X[:, 0]], y)


@pytest.mark.parametrize("learner", [stump_erm_multi, stump_erm_multi_quadratic])
def test_fewest_mistakes_on_any_axis(learner):
    for X, y in samples():
        axis, *stump = learner(X, y)
        assert error(X[:, axis], y, *stump) == least_error(X.T, y)


def test_a_perfect_stump_is_found_exactly_when_there_is_one():
    for X, y in samples():
        x = X[:, 0]
        if least_error([x], y) == 0:
            assert error(x, y, *stump_realisable(x, y)) == 0
        else:
            with pytest.raises(ValueError, match="No stump"):
                stump_realisable(x, y)


def test_least_weighted_error_however_lopsided_the_weights():
    rng = np.random.default_rng(6)
    for X, y in samples():
        weights = rng.choice([0, 1e-200, 1e-30, 1, 1e30], len(y)) * rng.random(len(y))
        axis, *stump = weighted_stump(X, y, weights)
        least = least_error(X.T, y, weights)
        assert error(X[:, axis], y, *stump, weights) <= least * (1 + Fraction(1, 10**14))


def test_no_tree_of_depth_one_does_better():
    rng = np.random.default_rng(7)
    for noise in 0, 0.3, 1, 3:
        X = rng.normal(size=(500, 3)).astype(np.float32)  # as the tree will read them
        y = np.where(X[:, 1] + noise * rng.normal(size=500) <= 0.2, 1, -1)
        tree = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X, y)
        axis, *stump = stump_erm_multi(X, y)
        assert error(X[:, axis], y, *stump) <= np.sum(tree.predict(X) != y)


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (stump_realisable, [[], []], "m ≥ 1"),
        (stump_erm_quadratic, [[1, 2], [0, 1]], "-1 or"),
        (stump_erm_multi_quadratic, [[1, 2], [1, 1]], "shape"),
        (weighted_stump, [[[1], [2]], [1, 1], [1]], "shape"),
        (weighted_stump, [[[1], [2]], [1, 1], [1, -1]], "0 or more"),
        (weighted_stump, [[[1], [2]], [1, 1], [1, nan]], "0 or more"),
        (weighted_stump, [[[1], [2]], [1, 1], [1, inf]], "finite"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
