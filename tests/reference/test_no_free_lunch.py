from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from reference.no_free_lunch import no_free_lunch


def memoriser(guess):
    return lambda xs, ys: [dict(zip(xs, ys, strict=True)).get(x, g) for x, g in enumerate(guess)]


@pytest.mark.parametrize("m", [1, 2, 3])
def test_a_memoriser_suffers_most_from_the_opposite_of_its_guess(m):
    guess = np.random.default_rng(m).choice([-1, 1], 2 * m)
    assert no_free_lunch(memoriser(guess), m).tolist() == (-guess).tolist()


@pytest.mark.parametrize("m", [1, 2])
@pytest.mark.parametrize("seed", range(10))
def test_an_arbitrary_learner_fails_as_the_theorem_says(m, seed):
    rng, samples = np.random.default_rng(seed), list(product(range(2 * m), repeat=m))
    table = {
        (xs, ys): memoriser(rng.choice([-1, 1], 2 * m))(xs, ys)
        for xs in samples
        for ys in product((-1, 1), repeat=m)
    }
    f = no_free_lunch(lambda xs, ys: table[tuple(xs), tuple(ys)], m)
    risks = [Fraction(int(sum(table[xs, tuple(f[list(xs)])] != f)), 2 * m) for xs in samples]
    assert sum(risks) / len(risks) >= Fraction(1, 4)
    assert sum(risk >= Fraction(1, 8) for risk in risks) >= Fraction(len(risks), 7)


@pytest.mark.parametrize(
    ("labels", "m", "words"),
    [([1, 1], 0, "m must"), ([1] * 10, 5, "too many"), ([1], 1, "2 labels"), ([0, 1], 1, "-1 or")],
)
def test_bad_input_is_refused(labels, m, words):
    with pytest.raises(ValueError, match=words):
        no_free_lunch(lambda xs, ys: labels, m)
