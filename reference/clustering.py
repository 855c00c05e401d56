"""Three ideas of a good clustering: small squared error, small radius, wide gaps.

Points are the rows of X, and distances are Euclidean.
"""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, Labels, as_count, as_points


def lloyd(X: ArrayLike, centres: ArrayLike) -> tuple[Floats, Labels]:
    """(centres, labels) at which Lloyd's algorithm comes to rest, from the given centres.

    labels[i] is the index of a centre nearest to X[i], and each centre that has points is their
    mean. A centre without points stays where it is.

    Method: assign and average in turn. Neither step raises the sum of squared distances, and it
    falls whenever a centre moves, so the first labelling to return is that of the round before.
    Remembering them all ends the loop even if rounding should make a longer cycle.

    Cost: O(m k p) a round. There are at most k^m rounds, and usually a few dozen.

    >>> lloyd([[0], [2], [7], [9]], [[0], [2]])
    (array([[1.],
           [8.]]), array([0, 0, 1, 1]))
    """
    X, centres = as_points(X, ndim=2), as_points(centres, ndim=2).copy()
    if centres.shape[1] != X.shape[1]:
        raise ValueError(f"The centres must have shape (k, {X.shape[1]}), not {centres.shape}.")
    seen = set()
    while True:
        labels = _distances_between(X, centres).argmin(axis=1)
        if labels.tobytes() in seen:
            return centres, labels
        seen.add(labels.tobytes())
        for j in np.unique(labels):
            centres[j] = X[labels == j].mean(axis=0)


def k_centre(X: ArrayLike, k: int) -> Labels:
    """The indices of up to k rows of X, whose radius is at most twice the least for k rows.

    The radius is the largest distance from a point to its nearest chosen row.

    Method: start anywhere, and keep adding the point farthest from all those chosen. If that ends
    with radius r, some k + 1 points are r or more apart. Any k clusters hold two of them together,
    which takes a radius of at least r/2.

    Cost: O(m k p).

    >>> k_centre([[0], [1], [5], [9], [10]], 3)
    array([0, 4, 2])
    """
    X, k = _as_clustering_problem(X, k)
    gaps = np.full(len(X), np.inf)  # from each point to its nearest centre
    chosen = []
    for _ in range(k):
        chosen.append(farthest := gaps.argmax())
        gaps = np.minimum(gaps, np.linalg.norm(X - X[farthest], axis=1))
        gaps[farthest] = -np.inf  # not again, even if only its copies remain
    return np.array(chosen)


def single_linkage(X: ArrayLike, k: int) -> Labels:
    """A label for each row of X, making exactly k clusters with the greatest possible spacing.

    The spacing is the least distance between two points in different clusters.

    Method: join the closest pair in different clusters until k are left, as Kruskal's algorithm
    does. Any other k clusters part some pair that was joined, and so have no greater spacing.

    Cost: O(m² (p + log m)) time and O(m²) memory.

    >>> single_linkage([[0], [2], [4], [6], [9]], 2)
    array([0, 0, 0, 0, 1])
    """
    X, k = _as_clustering_problem(X, k)
    m = len(X)
    labels, clusters = np.arange(m), m
    for pair in np.argsort(_distances_between(X, X), axis=None, kind="stable"):
        if clusters == k:
            break
        a, b = labels[pair // m], labels[pair % m]
        if a != b:
            labels[labels == b] = a
            clusters -= 1
    return np.searchsorted(np.unique(labels), labels)


def _distances_between(X: Floats, others: Floats) -> Floats:
    return np.column_stack([np.linalg.norm(X - other, axis=1) for other in others])


def _as_clustering_problem(X: ArrayLike, k: int) -> tuple[Floats, int]:
    X, k = as_points(X, ndim=2), as_count(k, "k")
    if k > len(X):
        raise ValueError(f"k must be at most the number of points, {len(X)}, not {k}.")
    return X, k
