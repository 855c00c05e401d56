from collections import namedtuple
from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import inf, log2, nan

import numpy as np
import pandas as pd
import pytest

from grader.kit import Wrong, array, check_quadratic, number, parts


class EqualToEverything:
    def __eq__(self, other):
        return True

    def __float__(self):
        return 1.0


@pytest.mark.parametrize(
    "one", [1, 1.0, True, np.True_, np.float32(1), np.array(1), Fraction(1), Decimal(1)], ids=repr
)
def test_a_number_may_have_any_type(one):
    assert number(one) == 1
    assert array([one, -inf], (2,)).tolist() == [1, -inf]


@pytest.mark.parametrize(
    "make",
    [list, tuple, np.array, pd.Series, iter, lambda values: np.array(values, dtype=object)],
)
def test_any_ordered_container_will_do(make):
    assert array(make([3, 4]), (2,)).tolist() == [3, 4]
    assert array([make([1, 2]), make([3, 4])], (2, 2)).tolist() == [[1, 2], [3, 4]]
    assert parts(make([3, 4]), "a", "b") == [3, 4]


def test_parts_may_differ_in_shape():
    assert parts(namedtuple("Fit", "w b")([1, 2], 3), "w", "b") == [[1, 2], 3]


@pytest.mark.parametrize(
    ("value", "shape", "complaint"),
    [
        (None, (), "return missing"),
        ("1", (), "got text"),
        (["1", "2"], (2,), "starts with text"),
        (np.array(["1", "2"]), (2,), "other things than numbers"),
        (nan, (), "NaN"),
        ([1, nan], (2,), "NaN"),
        (Decimal("sNaN"), (), "single number"),
        (1j, (), "single number"),
        (10**400, (), "too large"),
        (EqualToEverything(), (), "another kind of object"),
        ([1], (), "sequence of length 1"),
        (1, (1,), r"shape \(1,\), but got a single number"),
        (np.ones((2, 1)), (2,), r"shape \(2,\), but got an array of shape \(2, 1\)"),
        (np.ones((1, 2)).view(np.matrix), (2,), r"shape \(1, 2\)"),
        (pd.DataFrame([[5, 6]]), (2,), "another kind of object"),
        ([[1, 2], [3]], (2, 2), "shape"),
        ({0, 1}, (2,), "a set"),
        ({0: 5, 1: 6}, (2,), "a dict"),
        (b"\0\1", (2,), "another kind of object"),
        (count(), (2,), "another kind of object"),
    ],
)
def test_other_values_fail_with_the_reason(value, shape, complaint):
    with pytest.raises(Wrong, match=complaint):
        array(value, shape)


@pytest.mark.parametrize("value", [None, 1.5, "ab", (1, 2, 3), {"w": 1, "b": 2}])
def test_parts_are_named_when_they_are_missing(value):
    with pytest.raises(Wrong, match=r"2 things, \(w, b\)"):
        parts(value, "w", "b")


class Machine:
    """A simulated clock: a cost for each size, plus slow phases, hiccups and a slow first call."""

    def __init__(self, cost, seed):
        self.cost, self.rng = cost, np.random.default_rng(seed)
        self.times, self.flags, self.slowdown = [], [], 1

    def flag(self, reason):
        self.flags.append(reason)

    def call(self, m):
        if self.rng.random() < 0.2:
            self.slowdown = self.rng.uniform(1, 1.25)
        hiccup = 0.3 if not self.times or self.rng.random() < 0.01 else 0
        self.cpu_seconds = (3e-5 + self.cost(m)) * self.slowdown + hiccup
        self.times.append(self.cpu_seconds)

    def verdict(self):
        try:
            check_quadratic(self, self.call)
        except Wrong:
            return "fail"
        return "review" if self.flags else "pass"


@pytest.mark.parametrize("overhead", [0, 0.002, 0.06])
@pytest.mark.parametrize(
    ("cost", "verdict"),
    [
        pytest.param(lambda m: 1e-8 * m * log2(m), "pass", id="sort"),
        pytest.param(lambda m: 1e-5 * m + 1e-9 * m**2, "pass", id="numpy in a loop"),
        pytest.param(lambda m: 3e-7 * m**2, "pass", id="quadratic"),
        pytest.param(lambda m: 3e-5 * m**2, "pass", id="slow quadratic"),
        pytest.param(lambda m: 4e-9 * m**2 * (5 if m > 800 else 1), "pass", id="cache cliff"),
        pytest.param(lambda m: 1e-7 * m**2 + 4e-8 * m**3, "fail", id="cubic"),
        pytest.param(lambda m: 1e-8 * m**4, "fail", id="quartic"),
    ],
)
def test_the_verdict_survives_noise_and_overhead(cost, verdict, overhead):
    machines = [Machine(lambda m: overhead + cost(m), seed) for seed in range(100)]
    assert {machine.verdict() for machine in machines} == {verdict}
    assert max(max(machine.times) for machine in machines) < 5


def test_growth_between_quadratic_and_cubic_goes_to_a_person():
    machine = Machine(lambda m: 1e-7 * m**2.5, seed=0)
    assert machine.verdict() == "review"


def test_quadratic_code_is_not_run_for_long():
    machines = [Machine(lambda m: 3e-7 * m**2, seed) for seed in range(21)]
    assert {machine.verdict() for machine in machines} == {"pass"}
    assert np.median([sum(machine.times[1:]) for machine in machines]) < 0.06
