"""Does `stump_erm` fit a million points at least twice as fast as scikit-learn's depth-1 tree?

    python -m tests.benchmarks.stumps

Times are CPU seconds, the best of five turns each. The tree gets its input as float32, which it
would otherwise have to convert to. It minimises Gini impurity, so it can make more mistakes.
"""

import argparse
import time

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier

from reference.stumps import stump_erm

POINTS, TURNS, TARGET = 10**6, 5, 2


def samples():
    rng = np.random.default_rng(0)
    x = rng.normal(size=POINTS)
    noisy = np.where(x + rng.normal(size=POINTS) <= 0.3, 1, -1)
    yield "separable", x, np.where(x <= 0.3, 1, -1)
    yield "noisy", x, noisy
    yield "noisy, with ties", x.round(2), noisy


def timed(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def race(name, x, y):
    """Print both times and both counts of mistakes; give how many times faster the stump is."""
    tree, column = DecisionTreeClassifier(max_depth=1), x[:, None].astype(np.float32)
    turns = [(timed(stump_erm, x, y), timed(tree.fit, column, y)) for _ in range(TURNS)]
    ours, theirs = np.min(turns, axis=0)
    threshold, sign = stump_erm(x, y)
    mistakes = np.sum(np.where(x <= threshold, sign, -sign) != y)
    tree_mistakes = np.sum(tree.predict(column) != y)
    print(
        f"{name:17} stump {ours:.3f} s, tree {theirs:.3f} s: {theirs / ours:.1f} times as fast; "
        f"{mistakes:,} mistakes against {tree_mistakes:,}"
    )
    if mistakes > tree_mistakes:
        raise SystemExit("The stump made more mistakes than the tree.")
    return theirs / ours


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"{POINTS:,} points, numpy {np.__version__}, scikit-learn {sklearn.__version__}")
    if min(race(*sample) for sample in samples()) < TARGET:
        raise SystemExit(f"The stump was not {TARGET} times as fast on every sample.")


if __name__ == "__main__":
    main()
