import math
from itertools import product

import numpy as np
import pytest

from reference.sine import sine_points, sine_realise


def test_the_sine_itself_gives_every_labelling_of_a_few_points():
    points = sine_points(6)
    for y in product((-1, 1), repeat=6):
        k = sine_realise(points, y)
        assert tuple(np.sign([math.sin(math.pi * k * x) for x in points])) == y


@pytest.mark.parametrize("m", [1, 20, 30, 400])
def test_many_points_in_exact_arithmetic(m):
    points = sine_points(m)
    for y in np.random.default_rng(m).choice([-1, 1], (10, m)):
        k = sine_realise(points, y)
        assert [1 if k * x % 2 <= 1 else -1 for x in points] == y.tolist()


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (sine_points, [0], "at least 1"),
        (sine_realise, [[0.1, 0.01], [1, -1]], "fractions"),
        (sine_realise, [sine_points(2), [1]], "shape"),
        (sine_realise, [sine_points(2), [1, 0]], "-1 or"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
