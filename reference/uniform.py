"""Uniform convergence: how far training error can lie from true risk, over a whole class."""

from collections.abc import Callable
from itertools import combinations, product
from math import ceil, log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Labels, as_count, as_delta, as_positive, as_table

#: Each further sign doubles the memory that listing them takes.
MAX_SIGNS = 20


def finite_radius(size: int, m: int, delta: float) -> float:
    """The eps at which Hoeffding's inequality and the union bound fail with probability delta.

    With probability at least 1 - delta over m examples, each of `size` hypotheses has its training
    error within eps of its true risk. `size` may be an int that is too large for a float.

    Method: solve 2·size·exp(-2m·eps²) = delta, so eps = √(ln(2·size/delta) / 2m). `math.log` takes
    an int of any length, as long as nothing has turned it into a float first.

    Cost: O(1) operations.

    >>> round(finite_radius(100, 1000, 0.05), 4)
    0.0644
    """
    size, m, delta = as_count(size, "size"), as_count(m, "m"), as_delta(delta)
    return sqrt((log(2 * size) - log(delta)) / (2 * m))


def consistent_m(size: int, eps: float, delta: float) -> int:
    """The least whole m with size·exp(-m·eps) ≤ delta.

    That many examples suffice for a learner that picks, from `size` hypotheses, one that makes no
    mistake on them. `size` may be an int that is too large for a float.

    Method: m = ⌈ln(size/delta) / eps⌉. A hypothesis of risk above eps survives m examples with
    probability at most (1 - eps)^m ≤ exp(-m·eps), and there are at most `size` of them.

    Cost: O(1) operations.

    >>> consistent_m(100, 0.1, 0.05)
    77
    """
    size, eps, delta = as_count(size, "size"), as_positive(eps, "eps"), as_delta(delta)
    return ceil((log(size) - log(delta)) / eps)


def growth(H: ArrayLike, m: int) -> int:
    """The largest number of different labellings that the class gives to any m of the points.

    H[j, i] is the label, -1 or +1, that hypothesis j gives to point i.

    Method: for each choice of m columns, count the distinct rows.

    Cost: O(C(n, m)·km) for k hypotheses and n points.

    >>> growth([[-1, -1, -1], [-1, -1, 1], [-1, 1, 1], [1, 1, 1]], 2)
    3
    """
    H, m = as_table(H, "H", (-1, 1)), as_count(m, "m")
    if m > H.shape[1]:
        raise ValueError(f"m must be at most the number of points, {H.shape[1]}, not {m}.")
    return max(len(set(zip(*points, strict=True))) for points in combinations(H.T.tolist(), m))


def uniform_radius(tau: Callable[[int], int], m: int, delta: float) -> float:
    """The eps at which the uniform convergence theorem fails with probability delta.

    The class has the growth function `tau`, which takes an int and returns an int, perhaps one that
    is too large for a float. The sample has m examples.

    Method: solve 4·tau(2m)·exp(-m·eps²/8) = delta, so eps = √(8 ln(4·tau(2m)/delta) / m). The
    theorem's condition m·eps² ≥ 2 ln 4 then holds by itself, as m·eps² ≥ 8 ln 4.

    Cost: one call of tau.

    >>> round(uniform_radius(lambda n: n + 1, 10_000, 0.05), 4)
    0.1069
    """
    m, delta = as_count(m, "m"), as_delta(delta)
    labellings = as_count(tau(2 * m), "tau(2m)")
    return sqrt(8 * (log(4 * labellings) - log(delta)) / m)


def swap_tail(A: ArrayLike, B: ArrayLike, eps: float) -> float:
    """The probability, over uniform signs σ, that some hypothesis h has |Y_σ(h)| > eps/2.

    A[h, i] and B[h, i] are the losses, 0 or 1, of hypothesis h on example i of two samples, and
    Y_σ(h) is the mean over i of σ[i]·(A[h, i] - B[h, i]).

    Method: list all sign vectors. Sums of whole numbers are exact, so divide by m last.

    Cost: O(2^m·km) time and O(2^m·(k + m)) memory, for k hypotheses and m ≤ 20 examples.

    >>> swap_tail([[1, 1, 1, 1]], [[0, 0, 0, 0]], 1.0)
    0.125
    """
    A, B, eps = as_table(A, "A", (0, 1)), as_table(B, "B", (0, 1)), as_positive(eps, "eps")
    if A.shape != B.shape:
        raise ValueError(f"A and B must have the same shape, not {A.shape} and {B.shape}.")
    m = A.shape[1]
    Y = sign_vectors(m) @ (A - B).T / m  # a row for each σ, a column for each hypothesis
    return float(np.mean(abs(Y).max(axis=1) > eps / 2))


def sign_vectors(m: int) -> Labels:
    """All 2^m vectors of m ≤ 20 signs, one in each row.

    Cost: O(2^m·m).

    >>> sign_vectors(2).tolist()
    [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    """
    if m > MAX_SIGNS:
        raise ValueError(f"2^{m} sign vectors are too many to list. Keep m ≤ {MAX_SIGNS}.")
    return np.array(list(product((-1, 1), repeat=m)))
