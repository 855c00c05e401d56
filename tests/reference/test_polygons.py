from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from reference.polygons import gon_points, gon_realise


def exact_label(x, halfplanes):
    u, v = map(Fraction, x)
    return 1 if all(Fraction(a[0]) * u + Fraction(a[1]) * v <= c for a, c in halfplanes) else -1


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_every_labelling_takes_at_most_d_halfplanes(d):
    x = np.random.default_rng(d).permutation(2 * d + 1)
    for X in (gon_points(d), np.column_stack([x, x**2]).astype(float)):
        for y in product((-1, 1), repeat=2 * d + 1):
            halfplanes = gon_realise(X, y, d)
            assert len(halfplanes) <= d
            assert tuple(exact_label(x, halfplanes) for x in X) == y


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (gon_points, [0], "at least 1"),
        (gon_realise, [gon_points(3), [1] * 7, 4], "shape"),
        (gon_realise, [[[0, 0], [1, 1], [2, 2]], [1, -1, 1], 1], "not the corners"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
