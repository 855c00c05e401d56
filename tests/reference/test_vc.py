"""The stump, interval and box certificates are in test_reference.py."""

from itertools import product

import numpy as np
import pytest

from reference.vc import threshold_points, threshold_realise, threshold_refute, vc_dimension


def shatters(H, columns):
    labellings = product((-1, 1), repeat=len(columns))
    return all((H[:, columns] == labels).all(axis=1).any() for labels in labellings)


def test_vc_dimension_against_every_subset():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(120):
        H = rng.choice([-1, 1], (2 ** rng.integers(7), rng.integers(1, 6)))
        subsets = [np.flatnonzero(mask) for mask in product((0, 1), repeat=H.shape[1])]
        d, columns = vc_dimension(H)
        assert d == len(set(columns)) == max(len(one) for one in subsets if shatters(H, one))
        assert shatters(H, columns)
        seen.add(d)
    assert seen >= {0, 1, 2, 3, 4}


@pytest.mark.parametrize("x", [threshold_points()[0], -1e308, 5e-324, 3])
def test_thresholds_shatter_any_point(x):
    assert threshold_realise([x], [1]) < x <= threshold_realise([x], [-1])


@pytest.mark.parametrize("x", list(product([-2, 1, np.nextafter(1, 2)], repeat=2)))
def test_no_threshold_gives_the_refutation(x):
    labels = threshold_refute(x).tolist()
    assert sorted(labels) == [-1, 1]
    assert labels not in [[1 if one > t else -1 for one in x] for t in (-np.inf, *x)]


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (vc_dimension, [[1, -1]], "shape"),
        (vc_dimension, [[[]]], "shape"),
        (vc_dimension, [[[0, 1]]], "-1"),
        (threshold_realise, [[1, 2], [1, -1]], "No threshold"),
        (threshold_realise, [[1, 1], [-1, 1]], "No threshold"),
        (threshold_refute, [[1, 2, 3]], "takes 2 points"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
