"""No free lunch: from m examples, no learner can learn every labelling of 2m points."""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Labels, as_count
from reference.uniform import sign_vectors

#: With 4 examples there are a million pairs of a labelling and a sample; with 5, a hundred million.
MAX_LUNCH_EXAMPLES = 4


def no_free_lunch(learner: Callable[[Labels, Labels], ArrayLike], m: int) -> Labels:
    """Labels, -1 or +1, for the points 0 to 2m - 1, on which the learner's expected risk is >= 1/4.

    Points are drawn uniformly. `learner(xs, ys)` takes m of them and their labels, and returns its
    prediction for each of the 2m points. The same sample always gives the same prediction.

    Method: try every labelling on every sample, and take the hardest. A sample misses at least half
    of the points, and a guess at one of those is wrong for half of the labellings. So the expected
    risk is at least 1/4 on average over the labellings.

    Cost: O(4^m·(2m)^m·m), and a call of the learner for each different sample; m is at most 4.

    >>> no_free_lunch(lambda xs, ys: [1, 1, -1, 1], 2).tolist()
    [-1, -1, 1, -1]
    """
    m = as_count(m, "m")
    if m > MAX_LUNCH_EXAMPLES:
        raise ValueError(f"m = {m} gives too many samples to try. Keep m ≤ {MAX_LUNCH_EXAMPLES}.")

    @cache
    def predict(xs: tuple[int, ...], ys: tuple[int, ...]) -> Labels:
        labels = np.array(learner(np.array(xs), np.array(ys)))
        if labels.shape != (2 * m,) or not set(labels.tolist()) <= {-1, 1}:
            raise ValueError(f"The learner must return {2 * m} labels, -1 or +1, not {labels}.")
        return labels

    def expected_risk(f: Labels) -> float:
        samples = product(range(2 * m), repeat=m)
        predictions = [predict(xs, tuple(f[x] for x in xs)) for xs in samples]
        return float(np.mean(np.not_equal(predictions, f)))

    return np.array(max(sign_vectors(2 * m), key=expected_risk))
