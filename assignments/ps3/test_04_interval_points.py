from functools import partial

import numpy as np
import pytest
from certificate_cases import (
    CONSTANT,
    FARTHEST,
    MIXED,
    box_can_label,
    box_labels,
    increasing,
    pairs,
    repeated,
    two_points,
)

from grader.kit import (
    check_refuted,
    check_shattered,
    every_order,
    number,
    parts,
)

worth = partial(pytest.mark.exercise, "interval_points")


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
@worth(points=0)
def test_interval_example(student, sandbox):
    """An example of interval_realise and one of interval_refute."""
    check_interval_realise(
        student, sandbox, np.array([1.0, 2.0]), [(1, 1)], "Are both points inside?"
    )
    check_interval_refute(
        student, sandbox, [np.array([1.0, 2.0, 3.0])], "What can an interval not skip?"
    )


@worth(points=0.5)
def test_interval_points(student):
    """interval_points gives two points that intervals shatter."""
    two_points(student.interval_points())


@worth(points=0.75)
def test_interval_constant_labels(student, sandbox, rng):
    """interval_realise works with two positive points, and with none."""
    x = increasing(rng, 2)
    hint = "Have you thought of unsorted points, and of having no positive one?"
    for points in (x, x[::-1], np.array([0.0, 1.0])):
        check_interval_realise(student, sandbox, points, CONSTANT, hint)
    # An interval that ignores the points is caught by moving one of them into it.
    a, _ = parts(student.interval_realise(x, np.array([-1, -1])), "a", "b")
    a = np.clip(number(a, "a"), -FARTHEST, FARTHEST)
    moved = np.array([a, -FARTHEST if a > 0 else FARTHEST])
    check_interval_realise(student, sandbox, moved, CONSTANT, "The points can lie anywhere.")


@worth(points=0.75)
def test_interval_one_positive(student, sandbox, rng):
    """interval_realise works with one positive point."""
    hint = "The other point may be on either side, and very close. Both ends count as inside."
    for x in pairs(rng):
        check_interval_realise(student, sandbox, x, MIXED, hint)
        check_interval_realise(student, sandbox, x[::-1], MIXED, hint)


@worth(points=1.5)
def test_interval_refute(student, sandbox, rng):
    """For three points in any order, interval_refute gives labels that no interval can."""
    check_interval_refute(
        student, sandbox, every_order(increasing(rng, 3)), "The points need not be sorted."
    )


@worth(points=0.5)
def test_interval_refute_repeats(student, sandbox, rng):
    """interval_refute works when points are repeated."""
    check_interval_refute(
        student, sandbox, repeated(rng), "What can an interval not do with equal points?"
    )


@worth(points=0)
def test_interval_own_points(student, sandbox):
    """Together, interval_points and interval_realise give every labelling of your own points."""
    check_interval_realise(student, sandbox, two_points(student.interval_points()), None, "")
