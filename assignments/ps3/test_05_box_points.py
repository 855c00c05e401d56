from functools import partial

import numpy as np
import pytest
from certificate_cases import FARTHEST, box_can_label, box_labels, increasing

from grader.kit import (
    array,
    check_refuted,
    check_shattered,
    degenerate_sets,
    every_rotation,
    every_tie,
    parts,
)

worth = partial(pytest.mark.exercise, "box_points")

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
@worth(points=0)
def test_box_example(student, sandbox):
    """An example of box_realise and one of box_refute, in the plane."""
    X = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1], [0, 0]])
    check_box_realise(student, sandbox, X[:4], [(1, 1, -1, 1)], "Points on a face are inside.")
    check_box_refute(student, sandbox, X, ENCLOSED_HINT)


@worth(points=1)
@pytest.mark.parametrize("ps", [(1, 2), (3, 4)], ids=["p = 1, 2", "p = 3, 4"])
def test_box_points(student, ps):
    """box_points(p) gives 2p points that boxes shatter, in the plane and in other dimensions."""
    for p in ps:
        box_points(student, p)


@worth(points=1.5)
@dimensions
def test_box_realise(student, sandbox, rng, p):
    """box_realise finds a box for each labelling of 2p shattered points that has a +1."""
    labellings = every_tie((1, -1), 2 * p)[:-1]
    hint = f"Points on a face are inside.{plane_only(p)}"
    check_box_realise(student, sandbox, star(rng, p)[1:], labellings, hint)


@worth(points=0.5)
def test_box_constant_labels(student, sandbox, rng):
    """box_realise works when no point is positive, as it does when all are."""
    hint = "With no positive point, the box must miss every point. It may be empty."
    for p in (1, 2, 3, 4):
        X = star(rng, p)[1:]
        check_box_realise(student, sandbox, X - X[0], [[-1] * 2 * p, [1] * 2 * p], hint)
    # A box that ignores the points, and is not empty, is caught by moving one of them into it.
    X = star(rng, 1)[1:]
    low, _ = parts(student.box_realise(X, np.array([-1, -1])), "low", "high")
    [low] = array(low, (1,), "low").clip(-FARTHEST, FARTHEST)
    moved = np.array([[low], [-FARTHEST if low > 0 else FARTHEST]])
    check_box_realise(student, sandbox, moved, [(-1, -1)], hint)


@worth(points=2)
@dimensions
def test_box_refute(student, sandbox, rng, p):
    """For 2p + 1 points in any order, box_refute gives labels that no box can."""
    check_box_refute(student, sandbox, star(rng, p), ENCLOSED_HINT + plane_only(p))


@worth(points=0.5)
def test_box_refute_diagonal(student, sandbox, rng):
    """box_refute works when a point is extreme on several axes, or none is near the middle."""
    for p in (2, 3):
        X = np.column_stack([increasing(rng, 2 * p + 1) for _ in range(p)])
        check_box_refute(student, sandbox, X, "Need the extremes all differ?")
    # No constant passes this. The one enclosed point is the farthest from the mean.
    cornered = np.array([[8, 0], [0, 8], [-8, 0], [0, -8], [7, 7]]) + increasing(rng, 2)
    check_box_refute(student, sandbox, cornered, ENCLOSED_HINT)


@worth(points=0.5)
def test_box_refute_ties(student, sandbox, rng):
    """box_refute works when no point is strictly inside the others' box, or points repeat."""
    hint = "Do you look for a point strictly inside? There may be none, and boxes are closed."
    corners_and_edge = np.array([[0, 0], [0, 2], [2, 0], [2, 2], [1, 0]]) + increasing(rng, 2)
    for X in (corners_and_edge, np.ones((3, 1)), rng.integers(0, 2, (7, 3)) / 2):
        check_box_refute(student, sandbox, X, hint)
    check_box_refute(student, sandbox, star(rng, 2), ENCLOSED_HINT)  # no constant passes this
    for X in degenerate_sets(rng, 5, 2):
        check_box_refute(student, sandbox, X, hint)


@worth(points=0)
def test_box_own_points(student, sandbox):
    """Together, box_points and box_realise give every labelling of your own points."""
    for p in (1, 2):
        check_box_realise(student, sandbox, box_points(student, p), None, "")
