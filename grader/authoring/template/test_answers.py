"""The hidden tests. Students read each docstring and each message, but never this code."""

import numpy as np
import pytest

from grader.kit import check_choice, check_close, shrinking


@pytest.mark.exercise("empirical_risk", points=1)
def test_no_mistakes(student, rng):
    """A classifier that is always right has risk 0."""
    labels = rng.choice([-1, 1], 10)
    check_close(student.empirical_risk(labels, labels), 0)


@pytest.mark.exercise("empirical_risk", points=3)
@pytest.mark.parametrize("m", [5, 21, 99], ids="{} points".format)
def test_some_mistakes(student, rng, m):
    """You give the share of the predictions that are wrong."""

    def check(predictions, labels):
        wrong = np.count_nonzero(predictions != labels)
        check_close(student.empirical_risk(predictions, labels), wrong / len(labels))

    labels = rng.choice([-1, 1], m)
    flipped = rng.permutation(m) < rng.integers(1, m)
    shrinking(check, np.where(flipped, -labels, labels), labels)


@pytest.mark.exercise("coin_risk", points=1)
def test_coin_risk(student, solution):
    """You give the risk of guessing."""
    check_close(student.coin_risk, solution.coin_risk)


@pytest.mark.exercise("best_constant", points=1)
def test_best_constant(student, solution):
    """You pick the classifier with the least risk."""
    check_choice(student.best_constant, solution.best_constant)
