"""Every reference function against a brute force that shares no code with it."""

from itertools import product
from math import inf, nan, nextafter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reference import vc
from reference.bayes import bayes_classifier, bayes_risk
from reference.boxes import tightest_box
from reference.perceptron import perceptron
from reference.stumps import stump_erm, stump_erm_multi

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

# Few values, so that ties are common, and among them adjacent floats and extremes.
AFTER_ONE = nextafter(1, 2)
coordinates = st.sampled_from(
    [-1e308, -2.5, -0.0, 0.0, 5e-324, 1.0, AFTER_ONE, nextafter(AFTER_ONE, 2), 3.0, 1e308]
)


def vectors(element, length):
    return st.lists(element, min_size=length, max_size=length)


@st.composite
def samples(draw):
    m, p = draw(st.integers(1, 9)), draw(st.integers(1, 3))
    return draw(vectors(vectors(coordinates, p), m)), draw(vectors(st.sampled_from([-1, 1]), m))


def stump_labels(x, threshold, sign):
    return tuple(sign if value <= threshold else -sign for value in x)


def stump_labellings(x):
    return {stump_labels(x, threshold, sign) for threshold in [-inf, *x] for sign in (-1, 1)}


def box_labels(X, low, high):
    return tuple(
        1 if all(a <= v <= b for a, v, b in zip(low, x, high, strict=True)) else -1 for x in X
    )


def box_labellings(X):
    sides = [list(product({*column, inf}, repeat=2)) for column in zip(*X, strict=True)]
    return {box_labels(X, *zip(*box, strict=True)) for box in product(*sides)}


def mistakes(predictions, y):
    return sum(a != b for a, b in zip(predictions, y, strict=True))


@seeded
@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0, 1) | st.just(0.5)), max_size=5))
def test_no_classifier_beats_bayes(domain):
    weights, eta = zip((1, 0.3), *domain, strict=True)
    px = [weight / sum(weights) for weight in weights]

    def risk(h):
        return sum(p * (1 - e if label else e) for p, e, label in zip(px, eta, h, strict=True))

    least = min(map(risk, product((0, 1), repeat=len(px))))
    assert risk(bayes_classifier(eta)) == pytest.approx(least)
    assert bayes_risk(px, eta) == pytest.approx(least)


@seeded
@given(samples())
def test_stumps_make_the_fewest_mistakes(sample):
    X, y = sample
    columns = list(zip(*X, strict=True))
    least = [min(mistakes(h, y) for h in stump_labellings(x)) for x in columns]
    assert [mistakes(stump_labels(x, *stump_erm(x, y)), y) for x in columns] == least
    axis, threshold, sign = stump_erm_multi(X, y)
    assert mistakes(stump_labels(columns[axis], threshold, sign), y) == min(least)


@pytest.mark.parametrize("seed", range(20))
def test_perceptron_separates_within_its_bound(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-4, 5, size=(rng.integers(1, 30), 3))
    w_star, b_star = 2 * rng.integers(-2, 3, size=3), 2 * rng.integers(-2, 3) + 1  # odd scores
    y = np.sign(X @ w_star + b_star)
    w, b, updates = perceptron(X, y)
    assert (y * (X @ w + b) > 0).all()
    assert 1 <= updates <= ((X**2).sum(axis=1).max() + 1) * (w_star @ w_star + b_star**2)


def test_perceptron_gives_up_without_a_separator(monkeypatch):
    monkeypatch.setitem(perceptron.__globals__, "MAX_UPDATES", 100)
    with pytest.raises(ValueError, match="No separator"):
        perceptron([[1], [1]], [1, -1])


def test_perceptron_counts_every_update():
    w, b, updates = perceptron([[30], [31]], [-1, 1])
    assert updates == 3725
    on_positive = w[0] - 30 * b
    assert on_positive + (on_positive - b) == updates


@seeded
@given(samples())
def test_tightest_box_touches_a_positive_point_with_every_face(sample):
    X, y = sample
    positives = [x for x, label in zip(X, y, strict=True) if label == 1]
    low, high = tightest_box(X, y)
    assert -1 not in box_labels(positives, low, high)
    for axis in range(len(X[0])):
        values = {x[axis] for x in positives}
        assert {low[axis], high[axis]} <= values if positives else low[axis] > high[axis]


@seeded
@given(st.lists(coordinates, min_size=2, max_size=2, unique=True))
def test_stumps_and_intervals_shatter_any_two_points(x):
    for labels in product((-1, 1), repeat=2):
        for points in (x, vc.stump_points()):
            assert stump_labels(points, *vc.stump_realise(points, labels)) == labels
        for points in (x, vc.interval_points()):
            a, b = vc.interval_realise(points, labels)
            assert a < b
            assert box_labels([[value] for value in points], [a], [b]) == labels


@pytest.mark.parametrize("p", [1, 2, 3, 4])
def test_boxes_shatter_their_points(p):
    points = vc.box_points(p)
    assert points.shape == (2 * p, p)
    for labels in product((-1, 1), repeat=2 * p):
        assert box_labels(points, *vc.box_realise(points, labels)) == labels


@seeded
@given(vectors(coordinates, 3))
def test_refutations_on_the_line(x):
    assert tuple(vc.stump_refute(x)) not in stump_labellings(x)
    assert tuple(vc.interval_refute(x)) not in box_labellings([[value] for value in x])


@settings(seeded, max_examples=40)
@given(st.integers(1, 3).flatmap(lambda p: vectors(vectors(st.integers(0, 2), p), 2 * p + 1)))
def test_box_refutation(X):
    labels = tuple(vc.box_refute(X))
    assert set(labels) == {-1, 1}
    assert labels not in box_labellings(X)


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (bayes_classifier, [[0.2, 1.5]], "between 0 and 1"),
        (bayes_classifier, [[nan]], "between 0 and 1"),
        (bayes_classifier, [0.5], "shape"),
        (bayes_risk, [[1], [0.2, 0.3]], "same length"),
        (bayes_risk, [[0.5, 0.4], [0.2, 0.3]], "sum to 1"),
        (stump_erm, [[], []], "m ≥ 1"),
        (stump_erm, [[[1], [2]], [1, 1]], "shape"),
        (stump_erm, [[1, 2], [1]], "shape"),
        (stump_erm, [[1, 2], [0, 1]], "-1 or"),
        (stump_erm, [[1, nan], [1, 1]], "finite"),
        (stump_erm_multi, [[1, 2], [1, 1]], "shape"),
        (tightest_box, [[[], []], [1, 1]], "p ≥ 1"),
        (vc.stump_realise, [[1, 2, 3], [1, -1, 1]], "No stump"),
        (vc.interval_realise, [[1, 2, 3], [1, -1, 1]], "No interval"),
        (vc.interval_realise, [[1, 1], [1, -1]], "No interval"),
        (vc.box_realise, [[[1], [2], [3]], [1, -1, 1]], "No box"),
        (vc.box_points, [0], "at least 1"),
        (vc.stump_refute, [[1, 2]], "takes 3 points"),
    ],
)
def test_bad_input_is_named(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
