from fractions import Fraction
from math import e, exp, log, sqrt

import numpy as np
import pytest
from scipy.optimize import brentq

from reference.pac import agnostic_m, erm_excess, realisable


def test_realisable_finds_a_row_of_exact_risk_zero():
    rng, answers = np.random.default_rng(0), set()
    for _ in range(300):
        px = rng.multinomial(4, [1 / 3] * 3) / 4
        eta, H = rng.choice([0, 0, 0.25, 1, 1], 3), rng.integers(2, size=(3, 3))
        risks = [
            sum(
                Fraction(mass) * Fraction(1 - one if label else one)
                for mass, one, label in zip(px, eta, h, strict=True)
            )
            for h in H
        ]
        answers.add(answer := realisable(px, eta, H))
        assert min(risks) > 0 if answer is None else risks[answer] == 0
    assert answers == {None, 0, 1, 2}


def test_a_risk_too_small_for_a_float_is_not_zero():
    assert realisable([1, 1e-200], [0, 1e-200], [[0, 0]]) is None


@pytest.mark.parametrize("tau", [lambda n: 1, lambda n: n + 1, lambda n: 2**n])
@pytest.mark.parametrize(("m", "delta"), [(1, 0.5), (2000, 0.01)])
def test_each_part_of_the_excess_spends_half_of_delta(tau, m, delta):
    uniform = brentq(lambda eps: log(4 * tau(2 * m)) - m * eps**2 / 8 - log(delta / 2), 0, 99)
    single = brentq(lambda eps: exp(-2 * m * eps**2) - delta / 2, 0, 99)
    assert erm_excess(tau, m, delta) == pytest.approx(uniform + single, abs=1e-9)


@pytest.mark.parametrize(("d", "eps"), [(1, 0.9), (7, 0.5), (3, 3), (40, 100)])
def test_agnostic_m_agrees_with_a_linear_search(d, eps):
    m = d
    while 2 * sqrt(8 * (d * log(2 * e * m / d) + log(4 / 0.05)) / m) > eps:
        m += 1
    assert agnostic_m(d, eps, 0.05) == m


@pytest.mark.parametrize("d", [1, 30, 1000])
@pytest.mark.parametrize("eps", [0.5, 1e-3, 1e-12])
def test_agnostic_m_is_within_the_closed_form(d, eps):
    closed_form = 64 / eps**2 * (d * log(128 / eps**2) + log(4 / 0.01))
    assert closed_form / 2 <= agnostic_m(d, eps, 0.01) <= closed_form


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (realisable, ([1], [0], [[0, 1]]), "a column for each"),
        (realisable, ([0.5, 0.5], [0, 1], [[-1, 1]]), "entries of H"),
        (erm_excess, (lambda n: n, 10, 1.5), "delta must"),
        (erm_excess, (lambda n: n, 0, 0.5), "m must"),
        (agnostic_m, (0, 0.1, 0.1), "d must"),
        (agnostic_m, (1, 0, 0.1), "eps must"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
