"""PAC learning: when a class fits a distribution, and how close ERM comes to its best member."""

from collections.abc import Callable
from math import log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import as_count, as_delta, as_distribution, as_positive, as_table
from reference.sauer import vc_radius
from reference.uniform import uniform_radius


def realisable(px: ArrayLike, eta: ArrayLike, H: ArrayLike) -> int | None:
    """The index of a row of H whose true risk is 0, or None if there is no such row.

    Point i has probability px[i], and its label is 1 with probability eta[i], else 0. H[j, i] is
    the label, 0 or 1, that hypothesis j gives to point i.

    Method: h errs at a point with probability |h - eta|, so its risk is 0 exactly when h = eta
    wherever px > 0. Unlike a sum of tiny products, that comparison is exact.

    Cost: O(kn) for k hypotheses and n points.

    >>> realisable([0.5, 0.5, 0], [0, 1, 0.3], [[1, 1, 0], [0, 1, 1]])
    1
    """
    (px, eta), H = as_distribution(px, eta), as_table(H, "H", (0, 1))
    if H.shape[1] != len(px):
        raise ValueError(f"H must have a column for each of {len(px)} points, not {H.shape[1]}.")
    perfect = np.flatnonzero(np.equal(H, eta)[:, px > 0].all(axis=1))
    return int(perfect[0]) if perfect.size else None


def erm_excess(tau: Callable[[int], int], m: int, delta: float) -> float:
    """A bound, eps1 + eps2, on how far the risk of ERM lies above the least risk in its class.

    It holds with probability at least 1 - delta over m examples. The growth function `tau` takes
    an int and returns an int, perhaps one that is too large for a float.

    Method: √(8 ln(8·tau(2m)/delta) / m) + √(ln(2/delta) / 2m). ERM's output depends on the sample,
    so it needs uniform convergence. The hypothesis it is compared with is fixed, so one side of
    Hoeffding's inequality is enough there. Each step may fail with probability delta/2.

    Cost: one call of tau.

    >>> round(erm_excess(lambda n: n + 1, 10_000, 0.05), 4)
    0.123
    """
    delta = as_delta(delta)
    return uniform_radius(tau, m, delta / 2) + sqrt(log(2 / delta) / (2 * m))


def agnostic_m(d: int, eps: float, delta: float) -> int:
    """The least m >= d at which the VC bound promises ERM an excess risk of at most eps.

    The class has VC dimension d, and the promise fails with probability at most delta.

    Method: the excess is at most twice `vc_radius`, which falls as m grows from d. So double m
    until it is enough, and bisect.

    Cost: O(log m).

    >>> agnostic_m(3, 0.1, 0.05)
    132992
    """
    d, eps = as_count(d, "d"), as_positive(eps, "eps")

    def suffices(m: int) -> bool:
        return 2 * vc_radius(d, m, delta) <= eps

    too_few, enough = d - 1, d
    while not suffices(enough):
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if suffices(middle) else (middle, enough)
    return enough
