"""Rademacher complexity: how well a class can follow random signs, and the bounds that it gives."""

from functools import reduce
from math import e, log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import as_count, as_delta, as_points
from reference.uniform import sign_vectors


def rademacher(G: ArrayLike) -> float:
    """The exact empirical Rademacher complexity of a finite class on a sample.

    G[j, i] is the value of function j at point i.

    Method: the mean, over all sign vectors σ, of the largest σ·g/m among the rows g.

    Cost: O(2^m·km) time and O(2^m·m) memory, for k functions and m ≤ 20 points.

    >>> rademacher([[1, 1], [-1, -1]])
    0.5
    """
    G = as_points(G, ndim=2)
    m = G.shape[1]
    sigma = sign_vectors(m).astype(float)
    best = reduce(np.maximum, (sigma @ g for g in G))
    return float(best.mean() / m)


def massart(G: ArrayLike) -> float:
    """Massart's bound on the empirical Rademacher complexity of a finite class on a sample.

    G[j, i] is the value of function j at point i.

    Method: r·√(2 ln n)/m, for n distinct rows of length m whose largest norm is r.

    Cost: O(mk log k), for k rows.

    >>> round(massart([[1, 1], [-1, -1], [1, 1]]), 4)
    0.8326
    """
    distinct = np.unique(as_points(G, ndim=2), axis=0)
    n, m = distinct.shape
    r = np.linalg.norm(distinct, axis=1).max()
    return float(r * sqrt(2 * log(n)) / m)


def rademacher_bound(risk: float, rad: float, m: int, delta: float, empirical: bool) -> float:
    """A bound on the true risk of any classifier of a class, given its training error `risk`.

    It holds with probability at least 1 - delta over m examples. `rad` is the Rademacher complexity
    of the classifiers, not of their losses: on the sample if `empirical`, else its expectation.

    Method: risk + rad + √(ln(1/delta)/2m), by McDiarmid's inequality; the losses count twice, but
    have half the complexity. Measuring `rad` on the sample takes McDiarmid again, so each use gets
    delta/2, and the last term becomes 3√(ln(2/delta)/2m).

    Cost: O(1).

    >>> [round(rademacher_bound(0.1, 0.2, 1000, 0.05, empirical), 4) for empirical in (False, True)]
    [0.3387, 0.4288]
    """
    m, delta = as_count(m, "m"), as_delta(delta)
    if not (0 <= risk <= 1 and rad >= 0):
        raise ValueError(f"risk must lie in [0, 1] and rad be 0 or more, not {risk} and {rad}.")
    if empirical:
        return risk + rad + 3 * sqrt(log(2 / delta) / (2 * m))
    return risk + rad + sqrt(log(1 / delta) / (2 * m))


def vc_bound(risk: float, d: int, m: int, delta: float) -> float:
    """A bound on the true risk of any classifier of a class, given its training error `risk`.

    The class has VC dimension d. It holds with probability at least 1 - delta over m >= d examples.

    Method: by the lemmas of Massart and Sauer, the expected Rademacher complexity is at most
    √(2d ln(em/d)/m). Put that into `rademacher_bound`.

    Cost: O(1).

    >>> round(vc_bound(0.1, 3, 10_000, 0.05), 4)
    0.1862
    """
    d = as_count(d, "d")
    m = as_count(m, "m", least=d)
    return rademacher_bound(risk, sqrt(2 * d * log(e * m / d) / m), m, delta, empirical=False)
