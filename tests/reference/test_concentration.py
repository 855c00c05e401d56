from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from reference.concentration import coin_radius, hoeffding, union_bound


def test_hoeffding_is_the_best_chernoff_bound_from_his_lemma():
    rng = np.random.default_rng(0)
    s = np.linspace(0, 20, 200_001)
    for n in range(2, 12):
        low, width, eps = rng.normal(size=n), rng.uniform(1, 3, n), rng.uniform(0.5, 5)
        one_tail = np.exp((s**2 * (width @ width) / 8 - s * eps).min())
        assert hoeffding(eps, np.c_[low, low + width]) == pytest.approx(2 * one_tail, rel=1e-6)


def test_hoeffding_bounds_the_exact_tail_of_unequal_variables():
    ranges = [(0, 1), (-2, 2), (3, 5), (1, 1), (-1, 2), (0, 2)]
    sums = np.array([sum(ends) for ends in product(*ranges)])
    for eps in np.arange(0.5, 8, 0.25):
        assert np.mean(abs(sums - sums.mean()) > eps) <= hoeffding(eps, ranges)


def test_a_constant_sum_never_strays():
    assert hoeffding(0.1, [(2, 2), (-1, -1)]) == 0


@pytest.mark.parametrize(("m", "delta"), list(product([1, 20, 500], [0.5, 0.02, 1e-9])))
def test_coin_radius_inverts_hoeffding_and_covers_every_coin(m, delta):
    radius, heads = coin_radius(m, delta), np.arange(m + 1)
    assert hoeffding(m * radius, [(0, 1)] * m) == pytest.approx(delta, rel=1e-9, abs=0)
    for bias in np.linspace(0, 1, 11):
        assert binom.pmf(heads, m, bias) @ (abs(heads / m - bias) > radius) <= delta


def test_union_bound_agrees_with_sets_of_outcomes():
    rng = np.random.default_rng(1)
    for k, n in product(range(1, 7), repeat=2):
        weights, values = rng.integers(1, 9, k).tolist(), rng.integers(-2, 3, (k, n))
        probs = [Fraction(weight, sum(weights)) for weight in weights]
        events = [{j for j in range(k) if values[j, i] > 0} for i in range(n)]
        union = sum(probs[j] for j in set().union(*events))
        total = sum(probs[j] for event in events for j in event)
        assert union_bound(probs, values, 0) == pytest.approx((float(union), float(total)))


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (hoeffding, (0, [(0, 1)]), "eps"),
        (hoeffding, (1, [(1, 0)]), "a ≤ b"),
        (hoeffding, (1, [(0, 1, 2)]), "pair"),
        (hoeffding, (1, []), "shape"),
        (coin_radius, (0, 0.1), "m must"),
        (coin_radius, (5, 1), "delta"),
        (union_bound, ([0.5, 0.4], [[1], [2]], 0), "sum to 1"),
        (union_bound, ([1], [[1], [2]], 0), "2 numbers"),
        (union_bound, ([1], [[1]], np.nan), "NaN"),
    ],
)
def test_bad_input_is_refused(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
