"""The geometry that halfspaces and polygons share."""

from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

import numpy as np

ROUNDING = 1e-9


def is_separable(X, y):
    """Whether some halfspace gives these labels: whether y(b + w·x) > 0 has a solution."""
    signed = y[:, None] * np.column_stack([np.ones(len(X)), X])
    return has_solution(frozenset(map(tuple, signed.tolist())))


@lru_cache(maxsize=4096)  # most students give the same labels
def has_solution(inequalities):
    """Whether some v has row·v > 0 for every row, decided in whole numbers.

    Fourier-Motzkin elimination removes one unknown at a time, and any inequality that is left at
    the end reads 0 > 0.
    """
    rows = set(map(whole_multiple, inequalities))
    for _ in range(len(min(rows))):
        above, below = [row for row in rows if row[0] > 0], [row for row in rows if row[0] < 0]
        rows = {row[1:] for row in rows if row[0] == 0} | {
            lowest_terms([u[0] * b - v[0] * a for a, b in zip(u[1:], v[1:], strict=True)])
            for u in above
            for v in below
        }
    return not rows


def whole_multiple(row):
    exact = [Fraction(entry) for entry in row]
    scale = lcm(*(entry.denominator for entry in exact))
    return tuple(entry.numerator * (scale // entry.denominator) for entry in exact)


def lowest_terms(row):
    divisor = gcd(*row) or 1
    return tuple(entry // divisor for entry in row)


def region_labels(X, normals, offsets, wanted):
    """+1 where a·x <= c for every normal a and its offset c.

    A boundary that is meant to pass through a positive point may miss it by rounding. So if the
    region does not give the wanted labels, one that is a hair larger may stand for it.
    """
    excess = X @ normals.T - offsets
    labels = np.where((excess <= 0).all(axis=1), 1, -1)
    if (labels == wanted).all():
        return labels
    is_near = (excess <= ROUNDING * abs(normals).max(axis=1)).all(axis=1)
    return wanted if (is_near == (wanted == 1)).all() else labels
