from types import SimpleNamespace

import numpy as np
import pytest

from grader.kit import (
    Wrong,
    check_refuted,
    check_shattered,
    degenerate_sets,
    every_order,
    every_rotation,
    every_tie,
)


@pytest.fixture
def sandbox():
    notes = set()
    return SimpleNamespace(notes=notes, note=notes.add)


def member(positives, points):
    return [1 if point in positives else -1 for point in points]


def test_shattering_needs_every_one_of_the_labellings(sandbox):
    points = np.arange(3)
    check_shattered(sandbox, points, lambda x, y: x[y == 1], member)
    assert ["evidence, not a proof" in note for note in sandbox.notes] == [True]
    for missed in every_tie([1, -1], 3):

        def realise(x, y, missed=missed):
            return x[y == (-1 if (y == missed).all() else 1)]

        with pytest.raises(Wrong, match="Think") as caught:
            check_shattered(sandbox, points, realise, member, "Think.")
        assert str(missed.tolist()) in caught.value.wanted


def threshold_gives(x, labels):
    return x[labels == -1].max(initial=-np.inf) < x[labels == 1].min(initial=np.inf)


@pytest.mark.parametrize(
    ("refute", "complaint"),
    [
        (lambda x: [1, -1], "There is a hypothesis"),
        (lambda x: np.where(x == x.min(), 1, -1), "There is a hypothesis"),
        (lambda x: [0, 1], "must be -1 or"),
        (lambda x: [1], "shape"),
    ],
    ids=["assumes sorted", "assumes distinct", "label 0", "too short"],
)
def test_a_refutation_must_cover_every_set(sandbox, refute, complaint):
    sets = every_tie([1.0, 2.0], 2)
    with pytest.raises(Wrong, match=complaint):
        check_refuted(sandbox, sets, refute, threshold_gives)
    assert sandbox.notes
    check_refuted(sandbox, sets, lambda x: (1, -1) if x[0] < x[1] else (-1, 1), threshold_gives)


def test_arrangements_keep_points_whole():
    X = np.arange(6).reshape(3, 2)
    assert len({order.tobytes() for order in every_order(X)}) == 6
    assert sorted(order[0].tolist() for order in every_rotation(X)) == X.tolist()
    assert np.shape(every_tie(X, 2)) == (9, 2, 2)


def test_too_many_cases_are_refused():
    with pytest.raises(ValueError, match="too many"):
        every_order(range(9))
    with pytest.raises(ValueError, match="too many"):
        every_tie([1, -1], 17)


@pytest.mark.parametrize("seed", range(5))
def test_degenerate_sets_are_what_they_say(seed):
    sets = degenerate_sets(np.random.default_rng(seed), 7, 3)
    equal, repeated, line, level, corners = sets
    assert np.shape(sets) == (5, 7, 3) and not (np.array(sets) % 0.25).any()
    assert not np.ptp(equal, axis=0).any() and len(np.unique(repeated, axis=0)) < 7
    assert np.linalg.matrix_rank(line - line[0]) == 1 and np.ptp(level, axis=0).min() == 0
    assert all(len(set(column)) <= 2 for column in corners.T)
