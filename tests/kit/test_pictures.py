import re
from math import inf
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.path import Path

from grader.kit import Wrong, box_picture, hyperplane_picture, stump_picture
from grader.kit.pictures import NEGATIVE, POSITIVE, WRONG


def words(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def plot(svg):
    return re.search(r"<svg width.*?</svg>", svg)[0]


def places(svg, marker):
    found = re.findall(rf'translate\((\S+) (\S+)\)">{re.escape(marker)}', plot(svg))
    return {(int(x), int(y)) for x, y in found}


def shaded(svg, points):
    outline = re.search(r'<path d="M([^"]*)z" fill="#', plot(svg))
    if not outline:
        return set()
    region = Path([corner.split() for corner in outline[1].split("L")])
    return {point for point in points if region.contains_point(point)}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("p", [1, 2])
def test_the_rings_are_on_the_points_that_the_shading_gets_wrong(seed, p):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-5, 6, (12, p)), rng.choice([-1, 1], 12)
    X, rows = np.unique(X, axis=0, return_index=True)
    y, cut, sign = y[rows], rng.choice([-inf, -1.5, 2.5, 1e300, inf]), rng.choice([-1, 1])
    for picture in (
        stump_picture(X, y, cut, sign, axis=p - 1),
        box_picture(X, y, [-2.5] * p, [cut] * p),
        hyperplane_picture(X, y, rng.choice([-1, 1], p), cut),
    ):
        svg = picture()
        positives, negatives = places(svg, POSITIVE), places(svg, NEGATIVE)
        assert len(positives) == np.sum(y == 1) and len(negatives) == np.sum(y == -1)
        assert places(svg, WRONG) == positives ^ shaded(svg, positives | negatives)


finite, extended = st.floats(allow_nan=False, allow_infinity=False), st.floats(allow_nan=False)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(finite, finite), min_size=1, max_size=4), extended, extended, finite)
def test_any_values_give_a_picture_with_every_point_in_it(points, a, b, w):
    X, y = np.array(points), np.ones(len(points))
    with np.errstate(all="ignore"):
        pictures = [
            stump_picture(X[:, 0], y, a, -1),
            box_picture(X, y, [a, b], [b, w]),
            hyperplane_picture(X, y, [w, 0], a),
        ]
    for svg in (picture() for picture in pictures):
        assert "label +1" in words(svg)
        assert all(0 < x < 340 and 0 < y < 210 for x, y in places(svg, POSITIVE))


def test_what_cannot_be_seen_is_said():
    assert "×2" in words(stump_picture([1, 1, 1], [1, 1, -1], 1, 1)())
    assert "x ≤ -inf (nowhere in view)" in words(stump_picture([1], [1], -inf, 1)())
    assert "which is empty" in words(box_picture([[0, 0]], [1], [1, 0], [0, 0])())
    assert "x[2]" in words(stump_picture(np.eye(3), [1, 1, -1], 0, 1, axis=2)())
    many = stump_picture(np.arange(50_000), np.resize([1, -1], 50_000), 7, 1)()
    assert "of the 50000 points are drawn" in words(many) and len(many) < 40_000


def test_there_is_no_picture_beyond_the_plane():
    X, y = np.eye(3), [1, 1, 1]
    assert box_picture(X, y, X[0], X[0]) is hyperplane_picture(X, y, X[0], 0) is None
    assert Wrong("No.").picture is None


def test_an_authors_own_figure_becomes_svg():
    figure = Figure()
    figure.subplots().plot([1, 2], gid="mine")
    for picture in (figure, lambda: figure):
        drawing = ElementTree.fromstring(Wrong("No.", picture=picture).picture())
        assert drawing.find(".//*[@id='mine']") is not None
