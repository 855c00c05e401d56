"""VC certificates. Each function is scored on our points, so that no answer needs another.

Shattering the student's own points takes two answers, so those tests give feedback and no points.
Coordinates are small dyadic numbers, which makes every comparison exact.
"""

from functools import partial

import numpy as np
import pytest

from grader.kit import (
    array,
    check_refuted,
    check_shattered,
    degenerate_sets,
    every_order,
    every_rotation,
    every_tie,
    number,
    parts,
)

stump = partial(pytest.mark.exercise, "stump_points")
interval = partial(pytest.mark.exercise, "interval_points")
box = partial(pytest.mark.exercise, "box_points")

CONSTANT, MIXED = [(1, 1), (-1, -1)], [(1, -1), (-1, 1)]


def increasing(rng, m):
    return (rng.integers(-40, 20) + np.cumsum(rng.integers(1, 9, m))) / 4


def pairs(rng):
    """Two increasing pairs, far from each other; in the second the points are very close."""
    return [increasing(rng, 2), 64 + increasing(rng, 2) / 1024]


def repeated(rng):
    return every_tie(increasing(rng, 2), 3)


def two_points(answer):
    points = array(answer, (2,), "the points")
    assert np.isfinite(points).all(), "The points must be finite numbers."
    assert points[0] != points[1], "Your two points are equal, so they never get different labels."
    return points


def inside(X, low, high):
    return ((low <= X) & (high >= X)).all(axis=1)


def box_labels(box, X):
    return np.where(inside(X, *box), 1, -1)


def box_can_label(X, labels):
    """A box around the positive points holds their bounding box, so it is enough to try that."""
    positives = X[labels == 1]
    return (
        not len(positives) or not inside(X[labels == -1], positives.min(0), positives.max(0)).any()
    )


# Stumps


def stump_labels(stump, x):
    threshold, sign = stump
    return np.where(x <= threshold, sign, -sign)


def stump_that_gives(x, labels):
    """Or None. A stump that cuts elsewhere labels the points as one of these does."""
    stumps = ((threshold, sign) for threshold in x for sign in (1, -1))
    return next((stump for stump in stumps if (stump_labels(stump, x) == labels).all()), None)


def check_stump_realise(student, sandbox, x, labellings, hint):
    def realise(x, labels):
        threshold, sign = parts(student.stump_realise(x, labels), "threshold", "sign")
        threshold, sign = number(threshold, "the threshold"), number(sign, "the sign")
        assert sign in (-1, 1), "The sign must be -1 or +1."
        return threshold, sign

    def advice(stump, labels):
        threshold, sign = stump
        strict = (np.where(x < threshold, sign, -sign) == labels).all()
        return "Which side does a point exactly on the threshold belong to?" if strict else hint

    check_shattered(sandbox, x, realise, stump_labels, advice, labellings)


def check_stump_refute(student, sandbox, samples, hint):
    def message(x, labels):
        threshold, sign = stump_that_gives(x, labels)
        stump = f"threshold {threshold:g} and sign {sign:+}"
        return f"The stump with {stump} does give your labels. {hint}"

    check_refuted(sandbox, samples, student.stump_refute, stump_that_gives, message)


@pytest.mark.public
@stump(points=0)
def test_stump_example(student, sandbox):
    """An example of stump_realise and one of stump_refute."""
    check_stump_realise(
        student, sandbox, np.array([1.0, 2.0]), [(1, -1)], "Which side gets the sign?"
    )
    check_stump_refute(
        student, sandbox, [np.array([1.0, 2.0, 3.0])], "How often can a stump switch?"
    )


@stump(points=0.5)
def test_stump_points(student):
    """stump_points gives two points that stumps shatter."""
    two_points(student.stump_points())


@stump(points=0.5)
def test_stump_constant_labels(student, sandbox, rng):
    """stump_realise can give two points the same label."""
    x = increasing(rng, 2)
    for points in (x, x[::-1]):
        check_stump_realise(
            student, sandbox, points, CONSTANT, "Must the threshold lie between the points?"
        )


@stump(points=0.5)
def test_stump_mixed_labels(student, sandbox, rng):
    """stump_realise can give two points different labels."""
    for x in pairs(rng):
        check_stump_realise(
            student, sandbox, x, MIXED, "Do you use both signs, and cut between the points?"
        )


@stump(points=0.5)
def test_stump_any_order(student, sandbox, rng):
    """stump_realise works when the larger point comes first."""
    check_stump_realise(
        student, sandbox, increasing(rng, 2)[::-1], MIXED, "Do you assume sorted points?"
    )


@stump(points=1.5)
def test_stump_refute(student, sandbox, rng):
    """For three points in any order, stump_refute gives labels that no stump can."""
    check_stump_refute(
        student, sandbox, every_order(increasing(rng, 3)), "Do you assume sorted points?"
    )


@stump(points=0.5)
def test_stump_refute_repeats(student, sandbox, rng):
    """stump_refute works when points are repeated."""
    check_stump_refute(
        student, sandbox, repeated(rng), "What can a stump not do with equal points?"
    )


@stump(points=0)
def test_stump_own_points(student, sandbox):
    """Together, stump_points and stump_realise give every labelling of your own points."""
    check_stump_realise(student, sandbox, two_points(student.stump_points()), None, "")


# Intervals


def check_interval_realise(student, sandbox, x, labellings, hint):
    def realise(x, labels):
        a, b = parts(student.interval_realise(x, labels), "a", "b")
        a, b = number(a, "a"), number(b, "b")
        assert a != b, "Your interval has a = b, but the class needs a < b. Is there room to widen?"
        assert a < b, "Your interval has a > b, but the class needs a < b, whatever the labels."
        return a, b

    check_shattered(
        sandbox, x, realise, lambda ends, x: box_labels(ends, x[:, None]), hint, labellings
    )


def check_interval_refute(student, sandbox, samples, hint):
    def is_realisable(x, labels):
        return box_can_label(x[:, None], labels)

    def message(x, labels):
        advice = hint
        if labels[x.argsort()].tolist() == [-1, 1, -1]:
            advice = f"From left to right they read -, +, -: try a short interval. {hint}"
        return f"There is an interval that gives your labels. {advice}"

    check_refuted(sandbox, samples, student.interval_refute, is_realisable, message)


@pytest.mark.public
@interval(points=0)
def test_interval_example(student, sandbox):
    """An example of interval_realise and one of interval_refute."""
    check_interval_realise(
        student, sandbox, np.array([1.0, 2.0]), [(1, 1)], "Are both points inside?"
    )
    check_interval_refute(
        student, sandbox, [np.array([1.0, 2.0, 3.0])], "What can an interval not skip?"
    )


@interval(points=0.5)
def test_interval_points(student):
    """interval_points gives two points that intervals shatter."""
    two_points(student.interval_points())


@interval(points=0.75)
def test_interval_constant_labels(student, sandbox, rng):
    """interval_realise works with two positive points, and with none."""
    x = increasing(rng, 2)
    hint = "Have you thought of unsorted points, and of having no positive one?"
    for points in (x, x[::-1], np.array([0.0, 1.0])):
        check_interval_realise(student, sandbox, points, CONSTANT, hint)


@interval(points=0.75)
def test_interval_one_positive(student, sandbox, rng):
    """interval_realise works with one positive point."""
    hint = "The other point may be on either side, and very close. Both ends count as inside."
    for x in pairs(rng):
        check_interval_realise(student, sandbox, x, MIXED, hint)
        check_interval_realise(student, sandbox, x[::-1], MIXED, hint)


@interval(points=1.5)
def test_interval_refute(student, sandbox, rng):
    """For three points in any order, interval_refute gives labels that no interval can."""
    check_interval_refute(
        student, sandbox, every_order(increasing(rng, 3)), "The points need not be sorted."
    )


@interval(points=0.5)
def test_interval_refute_repeats(student, sandbox, rng):
    """interval_refute works when points are repeated."""
    check_interval_refute(
        student, sandbox, repeated(rng), "What can an interval not do with equal points?"
    )


@interval(points=0)
def test_interval_own_points(student, sandbox):
    """Together, interval_points and interval_realise give every labelling of your own points."""
    check_interval_realise(student, sandbox, two_points(student.interval_points()), None, "")


# Boxes

ENCLOSED_HINT = "Which point can a box around the others not leave out?"
dimensions = pytest.mark.parametrize("p", [1, 2, 3, 4], ids="p = {}".format)


def star(rng, p):
    """A centre, then 2p points, each alone in sticking out on one side of one axis."""
    arms = np.vstack([np.eye(p), -np.eye(p)]) * rng.integers(4, 12, (2 * p, 1))
    arms += rng.integers(1, 3, arms.shape)  # all one way, so enclosing the centre takes every axis
    return (rng.integers(-40, 40, p) + np.vstack([np.zeros(p), rng.permutation(arms)])) / 4


def plane_only(p):
    return "" if p == 2 else f" Does your code work outside the plane? Here p is {p}."


def box_points(student, p):
    X = array(student.box_points(p), (2 * p, p), f"the points for p = {p}")
    assert np.isfinite(X).all(), "The points must be finite numbers."
    # If each point can be left out alone, then so can any set of them.
    for labels in 1 - 2 * np.eye(2 * p, dtype=int):
        assert box_can_label(X, labels), f"No box gives your points the labels {labels.tolist()}."
    return X


def check_box_realise(student, sandbox, X, labellings, hint):
    def realise(X, labels):
        low, high = parts(student.box_realise(X, labels), "low", "high")
        return array(low, X.shape[1:], "low"), array(high, X.shape[1:], "high")

    check_shattered(sandbox, X, realise, box_labels, hint, labellings)


def check_box_refute(student, sandbox, X, hint):
    message = f"There is a box that gives your labels. {hint}"
    check_refuted(sandbox, every_rotation(X), student.box_refute, box_can_label, message)


@pytest.mark.public
@box(points=0)
def test_box_example(student, sandbox):
    """An example of box_realise and one of box_refute, in the plane."""
    X = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1], [0, 0]])
    check_box_realise(student, sandbox, X[:4], [(1, 1, -1, 1)], "Points on a face are inside.")
    check_box_refute(student, sandbox, X, ENCLOSED_HINT)


@box(points=1)
@pytest.mark.parametrize("ps", [(1, 2), (3, 4)], ids=["p = 1, 2", "p = 3, 4"])
def test_box_points(student, ps):
    """box_points(p) gives 2p points that boxes shatter, in the plane and in other dimensions."""
    for p in ps:
        box_points(student, p)


@box(points=1.5)
@dimensions
def test_box_realise(student, sandbox, rng, p):
    """box_realise finds a box for each labelling of 2p shattered points that has a +1."""
    labellings = every_tie((1, -1), 2 * p)[:-1]
    hint = f"Points on a face are inside.{plane_only(p)}"
    check_box_realise(student, sandbox, star(rng, p)[1:], labellings, hint)


@box(points=0.5)
def test_box_constant_labels(student, sandbox, rng):
    """box_realise works when no point is positive, as it does when all are."""
    hint = "With no positive point, the box must miss every point. It may be empty."
    for p in (1, 2, 3, 4):
        X = star(rng, p)[1:]
        check_box_realise(student, sandbox, X - X[0], [[-1] * 2 * p, [1] * 2 * p], hint)


@box(points=2)
@dimensions
def test_box_refute(student, sandbox, rng, p):
    """For 2p + 1 points in any order, box_refute gives labels that no box can."""
    check_box_refute(student, sandbox, star(rng, p), ENCLOSED_HINT + plane_only(p))


@box(points=0.5)
def test_box_refute_diagonal(student, sandbox, rng):
    """box_refute works when one point is the extreme on several axes."""
    for p in (2, 3):
        X = np.column_stack([increasing(rng, 2 * p + 1) for _ in range(p)])
        check_box_refute(student, sandbox, X, "Need the extremes all differ?")
    check_box_refute(
        student, sandbox, star(rng, 2), ENCLOSED_HINT
    )  # which no fixed labelling passes


@box(points=0.5)
def test_box_refute_ties(student, sandbox, rng):
    """box_refute works when no point is strictly inside the others' box, or points repeat."""
    hint = "Do you look for a point strictly inside? There may be none, and boxes are closed."
    corners_and_edge = np.array([[0, 0], [0, 2], [2, 0], [2, 2], [1, 0]]) + increasing(rng, 2)
    for X in (corners_and_edge, np.ones((3, 1)), rng.integers(0, 2, (7, 3)) / 2):
        check_box_refute(student, sandbox, X, hint)
    check_box_refute(
        student, sandbox, star(rng, 2), ENCLOSED_HINT
    )  # which no fixed labelling passes
    for X in degenerate_sets(rng, 5, 2):
        check_box_refute(student, sandbox, X, hint)


@box(points=0)
def test_box_own_points(student, sandbox):
    """Together, box_points and box_realise give every labelling of your own points."""
    for p in (1, 2, 3):
        check_box_realise(student, sandbox, box_points(student, p), None, "")
