"""The class sign(sin(πkx)) has one parameter k, and infinite VC dimension.

It predicts +1 where kx mod 2 lies in [0, 1]. All is exact, as floats fail from about 16 points on.
"""

from collections.abc import Sequence
from fractions import Fraction

from numpy.typing import ArrayLike

from reference.inputs import as_count, as_sample


def sine_points(m: int) -> list[Fraction]:
    """The m points 1/10, 1/100, 1/1000, ..., as exact fractions.

    Cost: m powers of ten.

    >>> sine_points(2)
    [Fraction(1, 10), Fraction(1, 100)]
    """
    return [Fraction(1, 10**i) for i in range(1, as_count(m, "m") + 1)]


def sine_realise(points: Sequence[Fraction], labels: ArrayLike) -> Fraction:
    """A rational k such that sign(sin(πkx)) gives these labels to the points 1/10, 1/100, ...

    Method: k is 1 plus the sum of 1/x over the negative points. In kx, a smaller point's term is
    even, x's own term is 1 if it is there, and the rest add up to something strictly in (0, 1).

    Cost: O(m) operations on numbers of m digits.

    >>> sine_realise(sine_points(3), [-1, 1, -1])
    Fraction(1011, 1)
    """
    _, y = as_sample([float(x) for x in points], labels, ndim=1)
    if list(points) != sine_points(len(y)):
        raise ValueError("The points must be the fractions 1/10, 1/100, ..., in this order.")
    return Fraction(1 + sum(1 / x for x, label in zip(points, y, strict=True) if label == -1))
