"""Two ends of ERM's cost: realisable conjunctions are easy, and noisy boxes exponential in p."""

from itertools import combinations_with_replacement, product

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_sample


def conjunction_erm(X: ArrayLike, y: ArrayLike) -> list[int | None] | None:
    """A conjunction that makes no mistakes, on a sample of bits that has such a conjunction.

    It is a list with an entry for each bit: 1 or 0 if the bit must have that value for the label
    +1, and None if it may have either. None alone is the conjunction that always predicts -1.

    Method: keep each literal that every positive row satisfies. The target's literals are among
    them, so every row that the target rejects is rejected too.

    Cost: O(mp).

    >>> conjunction_erm([[1, 0, 0], [1, 1, 0], [0, 1, 0]], [1, 1, -1])
    [1, None, 0]
    """
    X, y = as_sample(X, y, ndim=2)
    if not np.isin(X, (0, 1)).all():
        raise ValueError(f"The points must hold only 0 and 1, not {np.unique(X)}.")
    positives = X[y == 1]
    if len(positives) == 0:
        return None
    first = positives[0]
    is_shared = (positives == first).all(axis=0)
    if (X[y == -1] == first)[:, is_shared].all(axis=1).any():
        raise ValueError("No conjunction fits this sample without a mistake.")
    return [int(bit) if shared else None for bit, shared in zip(first, is_shared, strict=True)]


def box_erm(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """A closed box (low, high) with the fewest mistakes on the sample, whatever its labels.

    It predicts +1 where low <= x <= high on every axis, and -1 elsewhere. If low > high on some
    axis, it is empty.

    Method: shrinking a box around the positive points in it adds no mistake. So try the empty box,
    and every box whose faces all lie at coordinates of positive points.

    Cost: O(m^(2p)) boxes, at O(mp) each.

    >>> box_erm([[1], [2], [3], [4], [5]], [1, 1, -1, -1, 1])
    (array([1.]), array([2.]))
    """
    X, y = as_sample(X, y, ndim=2)
    p = X.shape[1]
    best, fewest = (np.full(p, np.inf), np.full(p, -np.inf)), np.sum(y == 1)
    sides = [combinations_with_replacement(np.unique(x), 2) for x in X[y == 1].T]
    for box in product(*sides):
        low, high = np.transpose(box)
        mistakes = np.sum(((low <= X) & (high >= X)).all(axis=1) != (y == 1))
        if mistakes < fewest:
            best, fewest = (low, high), mistakes
    return best
