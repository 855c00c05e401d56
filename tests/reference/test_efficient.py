"""Conjunctions and boxes against a search of the whole class."""

from itertools import product

import numpy as np
import pytest

from reference.efficient import box_erm, conjunction_erm


def conjunction_labels(X, h):
    holds = [h is not None and all(v in (None, b) for v, b in zip(h, x, strict=True)) for x in X]
    return [1 if one else -1 for one in holds]


def test_a_conjunction_is_found_exactly_when_there_is_one():
    rng = np.random.default_rng(1)
    for _ in range(300):
        m, p = rng.integers(1, 7), rng.integers(1, 4)
        X, y = rng.integers(0, 2, (m, p)).tolist(), rng.choice([-1, 1], m).tolist()
        if any(conjunction_labels(X, h) == y for h in [None, *product((0, 1, None), repeat=p)]):
            assert conjunction_labels(X, conjunction_erm(X, y)) == y
        else:
            with pytest.raises(ValueError, match="No conjunction"):
                conjunction_erm(X, y)


def test_enough_rows_give_the_target_conjunction():
    target = [1, 0, 0, *[None] * 57]
    X = np.random.default_rng(2).integers(0, 2, (400, 60)).tolist()
    assert conjunction_erm(X, conjunction_labels(X, target)) == target


def box_mistakes(X, y, low, high):
    inside = [all(a <= v <= b for a, v, b in zip(low, x, high, strict=True)) for x in X]
    return sum(one != (label == 1) for one, label in zip(inside, y, strict=True))


def test_no_box_makes_fewer_mistakes():
    rng = np.random.default_rng(3)
    for p in [1] * 60 + [2] * 60 + [3] * 10:
        values = [-1e308, 1.0, np.nextafter(1, 2), 7.0][: 3 if p == 3 else 4]
        m = rng.integers(1, 10)
        X, y = rng.choice(values, (m, p)).tolist(), rng.choice([-1, 1], m).tolist()
        corners = list(product(values, repeat=p))
        least = min(box_mistakes(X, y, low, high) for low in corners for high in corners)
        assert box_mistakes(X, y, *box_erm(X, y)) == least


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (conjunction_erm, [[[1, -1]], [1]], "only 0 and 1"),
        (conjunction_erm, [[1, 0], [1, 1]], "shape"),
        (box_erm, [[[1], [2]], [0, 1]], "-1 or"),
        (box_erm, [[[np.nan]], [1]], "finite"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
