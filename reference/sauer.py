"""Growth functions: how many labellings a class can give to m points, and what follows from it."""

import math

from reference.inputs import as_count, as_delta


def sauer(m: int, d: int) -> int:
    """Sauer's bound on the labellings of m points by a class of VC dimension d, as an exact int.

    Method: the sum of C(m, i) for i from 0 to d. It is 2^m while m <= d, and at most (em/d)^d
    for m >= d >= 1.

    Cost: min(m, d) + 1 binomial coefficients.

    >>> sauer(5, 2)
    16
    """
    m, d = as_count(m, "m", least=0), as_count(d, "d", least=0)
    return sum(math.comb(m, i) for i in range(min(m, d) + 1))


def growth_formula(name: str, m: int) -> int:
    """The growth function at m of the class "threshold", "stump" or "interval", as an exact int.

    Method: m distinct points leave m + 1 gaps, the two ends included. A threshold picks one gap. A
    stump picks a sign too, which gives each constant labelling twice. An interval picks two
    different gaps, or holds no point.

    Cost: O(1).

    >>> [growth_formula(name, 4) for name in ("threshold", "stump", "interval")]
    [5, 8, 11]
    """
    m = as_count(m, "m")
    growth = {"threshold": m + 1, "stump": 2 * m, "interval": 1 + m * (m + 1) // 2}
    if name not in growth:
        raise ValueError(f"The name must be one of {list(growth)}, not {name!r}.")
    return growth[name]


def vc_radius(d: int, m: int, delta: float) -> float:
    """A bound on |true risk - empirical risk|, for all of a class of VC dimension d at once.

    It holds with probability at least 1 - delta over m independent examples, for m >= d >= 1.

    Method: sqrt(8 (d ln(2em/d) + ln(4/delta)) / m). Uniform convergence needs the growth function
    at 2m, where Sauer's lemma bounds it by (2em/d)^d.

    Cost: O(1).

    >>> print(f"{vc_radius(3, 10_000, 0.05):.4f}")
    0.1644
    """
    d, delta = as_count(d, "d"), as_delta(delta)
    m = as_count(m, "m", least=d)
    return math.sqrt(8 * (d * math.log(2 * math.e * m / d) + math.log(4 / delta)) / m)


def network_log_growth(p: int, N: int, m: int) -> float:
    """A bound on the log of the growth function at m, for networks with p inputs, N hidden units.

    A unit whose class has VC dimension d counts as (em)^d.

    Method: (N(p + 1) + N + 1) ln(em). Each hidden unit is a halfspace in p dimensions, and the
    output is one in N dimensions. Growth functions multiply, side by side and in composition.

    Cost: O(1).

    >>> print(f"{network_log_growth(2, 3, 100):.2f}")
    72.87
    """
    p, N, m = as_count(p, "p"), as_count(N, "N"), as_count(m, "m")
    return (N * (p + 1) + N + 1) * (1 + math.log(m))
