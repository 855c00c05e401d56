"""Certificates for a VC dimension: evidence that a program can check, beside a written proof."""

from collections.abc import Callable, Iterable
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.kit.sandbox import Sandbox
from grader.kit.values import array
from grader.kit.wrong import Wrong

EVIDENCE = (
    "These checks try your construction on particular points. That is evidence, not a proof: "
    "a person marks the written argument."
)
#: The most labellings or point sets that are listed in full.
MAX_LISTED = 2**16

Labels = NDArray[np.int64]


def check_shattered(
    sandbox: Sandbox,
    points: Any,
    realise: Callable[[Any, Labels], Any],
    predict: Callable[[Any, Any], ArrayLike],
    hint: str | Callable[[Any, Labels], str] = "",
    labellings: Iterable[ArrayLike] | None = None,
) -> None:
    """Check that `predict(realise(points, labels), points)` is `labels`, for all 2^d labellings.

    `hint` may be a function of the hypothesis and the labels. `labellings` picks some of the 2^d,
    so that several tests can share the marks.
    """
    sandbox.note(EVIDENCE)
    if labellings is None:
        labellings = every_tie((1, -1), len(points))
    for labels in map(np.array, labellings):
        hypothesis = realise(points, labels.copy())
        given = np.asarray(predict(hypothesis, points))
        if given.tolist() != labels.tolist():
            advice = hint if isinstance(hint, str) else hint(hypothesis, labels)
            raise Wrong(
                f"Your hypothesis labels the points {given.astype(int).tolist()}. {advice}".strip(),
                f"a hypothesis that labels them {labels.tolist()}",
            )


def check_refuted(
    sandbox: Sandbox,
    point_sets: Iterable[Any],
    refute: Callable[[Any], Any],
    is_realisable: Callable[[Any, Labels], object],
    message: str | Callable[[Any, Labels], str] = "There is a hypothesis that gives your labels.",
) -> None:
    """Check that for each set, `refute(points)` gives labels that no hypothesis of the class does.

    `is_realisable(points, labels)` must be exact. `message` may be a function of the same two.
    """
    sandbox.note(EVIDENCE)
    for points in point_sets:
        answer = array(refute(points), (len(points),), "the labels")
        if (abs(answer) != 1).any():
            raise Wrong("Every label must be -1 or +1.")
        if is_realisable(points, labels := answer.astype(np.int64)):
            raise Wrong(message if isinstance(message, str) else message(points, labels))


def every_order(points: ArrayLike) -> list[NDArray[Any]]:
    """Each arrangement of at most 8 points."""
    points = np.asarray(points)
    if len(points) > 8:
        raise ValueError(f"{len(points)} points have too many orders; use every_rotation.")
    return [points[list(order)] for order in permutations(range(len(points)))]


def every_rotation(points: ArrayLike) -> list[NDArray[Any]]:
    """Arrangements in which each point comes once in each place."""
    points = np.asarray(points)
    return [points[np.arange(len(points)) - shift] for shift in range(len(points))]


def every_tie(points: ArrayLike, m: int) -> list[NDArray[Any]]:
    """Each sequence of m of these points, with repeats."""
    points = np.asarray(points)
    if len(points) ** m > MAX_LISTED:
        raise ValueError(f"{len(points)}^{m} cases are too many to try; the limit is {MAX_LISTED}.")
    return list(points[list(product(range(len(points)), repeat=m))])


def degenerate_sets(rng: np.random.Generator, m: int, p: int) -> list[NDArray[np.float64]]:
    """Sets of m ≥ 2 points in p dimensions that are not in general position.

    All equal; one repeated; on a line; level on one axis; at the corners of a cube. Coordinates
    are quarters, so that sums and products of them are exact.
    """
    start = rng.integers(-20, 20, p)
    repeated, level = rng.integers(-20, 20, (2, m, p))
    repeated[0] = repeated[1]
    level[:, rng.integers(p)] = 0
    line = np.outer(np.arange(m), rng.choice([-2, -1, 1, 2], p))
    shapes = [np.zeros((m, p)), repeated, line, level, 4 * rng.integers(0, 2, (m, p))]
    return [rng.permutation(start + shape) / 4 for shape in shapes]
