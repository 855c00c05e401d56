"""Risks against exact sums over the joint distribution, and against scikit-learn."""

from fractions import Fraction
from itertools import product
from math import nan, prod

import numpy as np
import pytest
from sklearn.metrics import mean_squared_error, zero_one_loss

from reference.risk import empirical_risk, error_split, memoriser


@pytest.mark.parametrize("m", [1, 2, 30])
def test_empirical_risk_agrees_with_scikit_learn(m):
    pred, y = np.random.default_rng(m).integers(-1, 3, (2, m))
    assert empirical_risk(pred, y, "01") == pytest.approx(zero_one_loss(y, pred))
    assert empirical_risk(pred, y, "squared") == pytest.approx(mean_squared_error(y, pred))


@pytest.mark.parametrize(("loss", "risk"), [("01", 0.5), ("squared", 0.3 * 4 + 0.2 * 9)])
def test_empirical_risk_is_unbiased(loss, risk):
    outcomes = [(0.5, 1, 1), (0.3, -1, 1), (0.2, 2, -1)]  # probability, prediction, label
    samples = [zip(*sample, strict=True) for sample in product(outcomes, repeat=3)]
    mean = sum(prod(probs) * empirical_risk(pred, y, loss) for probs, pred, y in samples)
    assert mean == pytest.approx(risk)


def test_the_memoriser_says_1_exactly_where_it_saw_a_1():
    rng = np.random.default_rng(0)
    for m in range(1, 30):
        x, y = rng.integers(8, size=m), rng.integers(2, size=m)
        pairs = set(zip(x, y, strict=True))
        assert memoriser(x, y, range(9)).tolist() == [(q, 1) in pairs for q in range(9)]


def test_the_memoriser_tells_adjacent_floats_apart():
    assert memoriser([1.0], [1], [np.nextafter(1, 2), 1.0]).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(20))
def test_error_split_agrees_with_exact_risks(seed):
    rng = np.random.default_rng(seed)
    px = [Fraction(int(count), 10) for count in rng.multinomial(10, [0.25] * 4)]
    eta = [Fraction(int(count), 6) for count in rng.integers(7, size=4)]
    H = rng.integers(2, size=(rng.integers(1, 6), 4))

    def risk(h):
        return sum(px[x] * (eta[x] if y else 1 - eta[x]) for x in range(4) for y in {0, 1} - {h[x]})

    best, bayes = min(map(risk, H)), min(map(risk, product((0, 1), repeat=4)))
    for k, h in enumerate(H):
        split = error_split(px, eta, H, k)
        assert split == pytest.approx((float(risk(h) - best), float(best - bayes)))
        assert min(split) >= 0


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (empirical_risk, ([1], [1], "hinge"), "loss must be"),
        (empirical_risk, ([1, 1], [1], "01"), "shape"),
        (empirical_risk, ([], [], "01"), "shape"),
        (empirical_risk, ([1], [nan], "squared"), "finite"),
        (memoriser, ([1, 2], [1, -1], [1]), "0 or 1"),
        (memoriser, ([1, 2], [1], [1]), "shape"),
        (error_split, ([1], [0.5], [[0, 1]], 0), "a column for each"),
        (error_split, ([1], [0.5], [[-1]], 0), "entries"),
        (error_split, ([1], [0.5], [[0]], -1), "from 0 to 0"),
        (error_split, ([0.5], [0.5], [[0]], 0), "sum to 1"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
