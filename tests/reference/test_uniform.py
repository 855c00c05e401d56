from decimal import Decimal
from fractions import Fraction
from itertools import product
from math import log

import numpy as np
import pytest

from reference.uniform import consistent_m, finite_radius, growth, swap_tail, uniform_radius

SIZES = pytest.mark.parametrize("size", [1, 7, np.int64(2**62), 2**2**12], ids=range(4))


@SIZES
def test_the_radii_make_their_bounds_equal_delta(size):
    for m, delta in product([1, 30, 10**6], [0.9, 0.05, 1e-12]):
        eps = Decimal(finite_radius(size, m, delta))
        assert float(2 * int(size) * (-2 * m * eps**2).exp()) / delta == pytest.approx(1)
        eps = Decimal(uniform_radius({2 * m: size}.get, m, delta))
        assert float(4 * int(size) * (-m * eps**2 / 8).exp()) / delta == pytest.approx(1)
        assert m * eps**2 >= 8 * log(4)


@SIZES
def test_consistent_m_is_the_least_that_suffices(size):
    for eps, delta in product([0.9, 0.1, 0.003], [0.9, 0.05, 1e-12]):
        m = consistent_m(size, eps, delta)
        at_m, before = (int(size) * (-n * Decimal(eps)).exp() for n in (m, m - 1))
        assert at_m <= delta < before


def test_growth_of_thresholds_and_intervals():
    x = np.random.default_rng(0).permutation(7)
    thresholds = [np.where(x >= t, 1, -1) for t in range(8)]
    intervals = [np.where((a <= x) & (x < b), 1, -1) for a, b in product(range(8), repeat=2)]
    for m in range(1, 8):
        assert growth(thresholds, m) == m + 1
        assert growth(intervals, m) == 1 + m * (m + 1) // 2


def test_growth_agrees_with_bit_masks():
    rng = np.random.default_rng(1)
    for k, m in product([1, 3, 10, 40], range(1, 7)):
        rows = rng.integers(64, size=k)
        most = max(len(set(rows & mask)) for mask in range(64) if mask.bit_count() == m)
        assert growth(2 * (rows[:, None] >> np.arange(6) & 1) - 1, m) == most


def test_swap_tail_agrees_with_swapping_the_examples():
    rng = np.random.default_rng(2)
    for k, m in product([1, 4], range(1, 7)):
        A, B = rng.integers(2, size=(2, k, m))
        gaps = [
            Fraction(int(abs(np.where(swap, B, A).sum(1) - np.where(swap, A, B).sum(1)).max()), m)
            for swap in product([False, True], repeat=m)
        ]
        for eps in (Fraction(j, m) for j in range(1, 2 * m + 1)):  # every other one is a tie
            assert swap_tail(A, B, float(eps)) == np.mean([gap > eps / 2 for gap in gaps])


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (finite_radius, (0, 5, 0.1), "size"),
        (consistent_m, (3, 0, 0.1), "eps"),
        (uniform_radius, (lambda _: 0, 5, 0.1), "tau"),
        (growth, ([[1, -1]], 3), "at most"),
        (growth, ([[1, 0]], 1), "entries"),
        (growth, ([1, -1], 1), "shape"),
        (swap_tail, ([[1, 0]], [[1]], 0.5), "same shape"),
        (swap_tail, ([[1] * 21], [[0] * 21], 0.5), "too many"),
    ],
)
def test_bad_input_is_refused(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
