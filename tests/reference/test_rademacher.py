from fractions import Fraction
from itertools import product
from math import comb, e, exp, log, sqrt

import numpy as np
import pytest
from scipy.optimize import brentq, minimize_scalar

from reference.rademacher import massart, rademacher, rademacher_bound, vc_bound


@pytest.mark.parametrize("seed", range(10))
def test_rademacher_agrees_with_exact_arithmetic_and_obeys_massart(seed):
    rng = np.random.default_rng(seed)
    k, m = rng.integers(1, 7, 2).tolist()
    G = rng.integers(-5, 6, (k, m))
    total = sum(max(int(g @ sigma) for g in G) for sigma in product((-1, 1), repeat=m))
    assert rademacher(G) == pytest.approx(Fraction(total, m * 2**m))
    assert rademacher(G) <= massart(G)


def test_known_complexities():
    assert rademacher([[3, -1, 2]]) == massart([[3, -1, 2]] * 4) == 0
    assert rademacher(list(product((-1, 1), repeat=5))) == 1
    assert rademacher([[1] * 12, [-1] * 12]) == pytest.approx(comb(12, 6) / 2**12)  # a random walk


def test_the_losses_have_half_the_complexity():
    rng = np.random.default_rng(0)
    H, y = rng.choice([-1, 1], (9, 7)), rng.choice([-1, 1], 7)
    assert rademacher(y != H) == pytest.approx(rademacher(H) / 2)


def test_massart_is_the_best_chernoff_bound():
    G = [[3, 0, 4], [1, 1, 1], [0.0, 2, 0], [-0.0, 2, 0], [1, 1, 1]]
    best = minimize_scalar(lambda s: log(3) / s + s * 5**2 / 2, bounds=(0.01, 9))
    assert massart(G) == pytest.approx(best.fun / 3)


@pytest.mark.parametrize(("m", "delta"), [(5, 0.5), (4000, 0.001)])
def test_the_bounds_invert_mcdiarmid(m, delta):
    def deviation(failure):
        return brentq(lambda eps: exp(-2 * m * eps**2) - failure, 0, 9)

    assert rademacher_bound(0.1, 0.3, m, delta, False) == pytest.approx(0.4 + deviation(delta))
    assert rademacher_bound(0, 0, m, delta, True) == pytest.approx(3 * deviation(delta / 2))
    rad = sqrt(m) * sqrt(2 * log((e * m / 4) ** 4)) / m
    assert vc_bound(0.1, 4, m, delta) == pytest.approx(0.1 + rad + deviation(delta))


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (rademacher, [[1, 2]], "shape"),
        (rademacher, [[[1] * 21]], "too many"),
        (massart, [[[np.nan]]], "finite"),
        (rademacher_bound, (1.5, 0.1, 10, 0.1, True), "risk must"),
        (rademacher_bound, (0.5, -0.1, 10, 0.1, True), "rad be"),
        (vc_bound, (0.1, 5, 4, 0.1), "at least 5"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
