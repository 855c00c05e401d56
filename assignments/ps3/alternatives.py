"""Right answers in other styles. Each must earn full marks."""

import numpy as np


# %% Stumps: midpoints, an infinite threshold, and the opposite refutation
def stump_points():
    return 7, -2.5


def stump_realise(points, labels):
    return np.inf if labels[0] == labels[1] else points.mean(), labels[points.argmin()]


def stump_refute(points):
    return np.array([-1.0, 1, -1])[points.argsort().argsort()]


# %% Intervals: finite ends, and lists
def interval_points():
    return [7, -2.5]


def interval_realise(points, labels):
    inside, pad = points[labels == 1], abs(points[0] - points[1]) / 2
    if len(inside):
        return [inside.min(), inside.max() + pad]
    return [points.max() + 1, points.max() + 2]


def interval_refute(points):
    middle = points.argsort()[1]
    return [-1 if i == middle else 1 for i in range(3)]


# %% Boxes: a lopsided star, a box out of the way, and a single negative label
def box_points(p):
    return [[arm * (i == j) + 3 for j in range(p)] for i in range(p) for arm in (-2, 5)]


def box_realise(points, labels):
    inside = points[labels == 1] if 1 in labels else points.max(axis=0, keepdims=True) + 1
    return np.array([inside.min(axis=0), inside.max(axis=0)])


def box_refute(points):
    spare = max(set(range(len(points))) - {*points.argmin(axis=0), *points.argmax(axis=0)})
    return [-1 if i == spare else 1 for i in range(len(points))]
