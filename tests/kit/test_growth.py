from math import log2

import numpy as np
import pytest

from grader.kit import Wrong, check_growth


class Machine:
    """A simulated clock: a cost for each size, plus slow phases, hiccups and a slow first call."""

    def __init__(self, cost, seed):
        self.cost, self.rng = cost, np.random.default_rng(seed)
        self.times, self.flags, self.slowdown = [], [], 1

    def flag(self, reason):
        self.flags.append(reason)

    def show(self, picture):
        assert picture.startswith("<svg")

    def call(self, m):
        if self.rng.random() < 0.2:
            self.slowdown = self.rng.uniform(1, 1.25)
        hiccup = 0.3 if not self.times or self.rng.random() < 0.01 else 0
        self.cpu_seconds = (3e-5 + self.cost(m)) * self.slowdown + hiccup
        self.times.append(self.cpu_seconds)

    def verdict(self, order="m^2"):
        try:
            check_growth(self, self.call, order)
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


@pytest.mark.parametrize("step", [1e-8, 3e-7, 1e-5])
@pytest.mark.parametrize(
    ("order", "steps", "verdict"),
    [
        ("m", lambda m: m, "pass"),
        ("m", lambda m: m**2, "fail"),
        ("m log m", lambda m: m * log2(m), "pass"),
        ("m log m", lambda m: m**2, "fail"),
        ("m³", lambda m: m**3, "pass"),
        ("m³", lambda m: m**4, "fail"),
    ],
)
def test_each_order_passes_and_the_next_one_fails(order, steps, verdict, step):
    machines = [Machine(lambda m: step * steps(m), seed) for seed in range(100)]
    assert {machine.verdict(order) for machine in machines} == {verdict}


def test_a_failure_names_the_variable_and_draws_the_curve():
    machine = Machine(lambda p: 1e-7 * p**2, seed=0)
    with pytest.raises(Wrong, match=r"Doubling p .* 4 times .*; O\(p\) allows 2\. Why\?") as caught:
        check_growth(machine, machine.call, "p", "Why?")
    assert all(text in caught.value.picture() for text in (">100 ms<", ">1024<", ">O(p): "))


@pytest.mark.parametrize("order", ["p m^2", "pm²", "m log p", "2^m", ""])
def test_an_unknown_order_is_explained(order):
    with pytest.raises(ValueError, match="one variable at a time"):
        check_growth(None, print, order)
