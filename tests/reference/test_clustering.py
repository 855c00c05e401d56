"""Clusterings against SciPy and brute force, also on small grids, which are full of ties."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from reference.clustering import k_centre, lloyd, single_linkage


def grid_points(seed, m):
    return np.random.default_rng(seed).integers(4, size=(m, 2)) / 10


@pytest.mark.parametrize("seed", range(5))
def test_lloyd_ends_where_scipy_does_and_leaves_its_arguments(seed):
    X = np.random.default_rng(seed).normal(size=(80, 3))
    start = X[:4].copy()
    centres, labels = lloyd(X, start)
    assert (start == X[:4]).all()
    right_centres, right_labels = kmeans2(X, start, iter=100, minit="matrix")
    assert centres == pytest.approx(right_centres)
    assert (labels == right_labels).all()


@pytest.mark.parametrize("seed", range(30))
def test_lloyd_comes_to_rest_despite_ties_and_empty_clusters(seed):
    X, start = grid_points(seed, 9), grid_points(seed + 100, 7)
    centres, labels = lloyd(X, start)
    distances = cdist(X, centres, "sqeuclidean")
    assert distances[range(9), labels] == pytest.approx(distances.min(axis=1))
    assert distances.min(axis=1).sum() <= cdist(X, start, "sqeuclidean").min(axis=1).sum() + 1e-12
    for j in set(labels):
        assert centres[j] == pytest.approx(X[labels == j].mean(axis=0))


def test_a_centre_without_points_stays():
    assert lloyd([[0], [2]], [[50], [0]])[0].tolist() == [[50], [1]]


def test_adjacent_floats_are_told_apart():
    X = [[1.0], [np.nextafter(1, 2)], [1.0]]
    assert lloyd(X, X[:2])[1].tolist() == single_linkage(X, 2).tolist() == [0, 1, 0]
    assert k_centre(X, 2).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(10))
def test_k_centre_picks_different_rows_within_twice_the_best_radius(seed):
    X = grid_points(seed, 8)
    distances = cdist(X, X)

    def radius(rows):
        return distances[list(rows)].min(axis=0).max()

    for k in range(1, 9):
        chosen = k_centre(X, k)
        assert len(set(chosen)) == len(chosen) == k
        assert radius(chosen) <= 2 * min(map(radius, combinations(range(8), k))) + 1e-12


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("k", [2, 3])
def test_single_linkage_has_the_greatest_spacing(seed, k):
    X = grid_points(seed, 6)
    distances = cdist(X, X)

    def spacing(labels):
        return distances[np.not_equal.outer(labels, labels)].min()

    labels = single_linkage(X, k)
    assert set(labels) == set(range(k))
    partitions = (one for one in product(range(k), repeat=6) if len(set(one)) == k)
    assert spacing(labels) == pytest.approx(max(map(spacing, partitions)))


@pytest.mark.parametrize("k", [1, 2, 7, 40])
def test_single_linkage_agrees_with_scipy(k):
    X = np.random.default_rng(k).normal(size=(40, 3))
    ours, theirs = single_linkage(X, k), fcluster(linkage(X, "single"), k, "maxclust")
    assert (np.equal.outer(ours, ours) == np.equal.outer(theirs, theirs)).all()


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (lloyd, ([[1, 2]], [[1]]), r"shape \(k, 2\)"),
        (lloyd, ([[1]], [[np.nan]]), "finite"),
        (k_centre, ([[1]], 2), "at most"),
        (k_centre, ([1, 2], 1), "shape"),
        (single_linkage, ([[1]], 0), "at least 1"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
