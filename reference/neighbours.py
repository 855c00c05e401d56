"""The nearest neighbour rules, and the risk that the simplest one tends to."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Labels, as_count, as_distribution, as_points, as_sample


def knn(X: ArrayLike, y: ArrayLike, Q: ArrayLike, k: int) -> Labels:
    """For each row of Q, the majority label of the k rows of X that are nearest to it.

    Distances are Euclidean, and k is odd. Of equally distant points, any may be taken first.

    Method: sort by squared distance, from differences: ‖x‖² - 2x·q + ‖q‖² would lose digits far
    from the origin. Of equally distant points, this takes the earlier.

    Cost: O(m(p + log m)) for each query.

    >>> knn([[0], [1], [3], [4]], [1, -1, -1, 1], [[0], [4]], k=3)
    array([-1, -1])
    """
    (X, y), Q, k = as_sample(X, y, ndim=2), as_points(Q, ndim=2), as_count(k, "k")
    if Q.shape[1] != X.shape[1]:
        raise ValueError(f"Q must have {X.shape[1]} columns, as X has, not {Q.shape[1]}.")
    if k > len(X) or k % 2 == 0:
        raise ValueError(f"k must be odd and at most the number of points, {len(X)}, not {k}.")
    nearest = (np.argsort(np.sum((X - q) ** 2, axis=1), kind="stable")[:k] for q in Q)
    return np.array([np.sign(y[neighbours].sum()) for neighbours in nearest])


def one_nn_limit(px: ArrayLike, eta: ArrayLike) -> float:
    """The limit of the 1-nearest-neighbour rule's expected risk, as the sample grows.

    px[i] = P(x = i) and eta[i] = P(y = 1 | x = i), on a finite domain.

    Method: in the limit the neighbour sits at x itself, and its label is an independent draw. Two
    such draws differ with probability 2·eta·(1 - eta). The mean of this lies between the Bayes risk
    L and 2L(1 - L).

    Cost: O(n) for n points.

    >>> one_nn_limit([0.5, 0.5], [0.25, 1.0])
    0.1875
    """
    px, eta = as_distribution(px, eta)
    return float(px @ (2 * eta * (1 - eta)))
