import math
from decimal import Decimal
from itertools import combinations, product

import numpy as np
import pytest

from reference.sauer import growth_formula, network_log_growth, sauer, vc_radius


def test_sauer_counts_the_small_subsets():
    for m, d in product(range(8), repeat=2):
        assert sauer(m, d) == sum(sum(subset) <= d for subset in product((0, 1), repeat=m))


def test_sauer_is_exact_beyond_floats_and_numpy_integers():
    assert sauer(np.int64(201), np.int64(100)) == 2**200
    assert sauer(200, 199) == 2**200 - 1
    assert sauer(3, 10**12) == 8


@pytest.mark.parametrize("m", range(1, 9))
def test_growth_formulas_count_the_labellings(m):
    x, cuts = np.arange(m), np.arange(-1, m + 1, 0.5)
    thresholds = {tuple(x > t) for t in cuts}
    assert growth_formula("threshold", m) == len(thresholds)
    assert growth_formula("stump", m) == len(thresholds | {tuple(x <= t) for t in cuts})
    intervals = {tuple((a <= x) & (x <= b)) for a, b in combinations(cuts, 2)}
    assert growth_formula("interval", m) == len(intervals)


@pytest.mark.parametrize(("d", "m", "delta"), [(1, 1, 0.5), (3, 50, 0.05), (40, 10**9, 1e-6)])
def test_at_the_radius_the_tail_bound_is_delta(d, m, delta):
    growth = (2 * Decimal(1).exp() * m / d) ** d
    assert growth >= sauer(2 * m, d)
    tail = 4 * growth * (-m * Decimal(vc_radius(d, m, delta)) ** 2 / 8).exp()
    assert float(tail) == pytest.approx(delta, rel=1e-9)


@pytest.mark.parametrize(("p", "N", "m"), [(1, 1, 1), (2, 5, 30), (7, 1, 100), (30, 20, 10**6)])
def test_the_network_bound_has_a_factor_for_each_parameter(p, N, m):
    parameters = sum(np.empty(shape).size for shape in [(N, p), N, N, 1])
    assert network_log_growth(p, N, m) == pytest.approx(parameters * math.log(math.e * m))
    assert network_log_growth(p, N, m) >= math.log(sauer(m, p + 1) ** N * sauer(m, N + 1))


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (sauer, [3, -1], "d must"),
        (sauer, [2.5, 1], "m must"),
        (growth_formula, ["box", 3], "one of"),
        (growth_formula, ["stump", 0], "m must"),
        (vc_radius, [5, 4, 0.1], "at least 5"),
        (vc_radius, [1, 4, 1], "delta"),
        (network_log_growth, [1, 0, 5], "N must"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
