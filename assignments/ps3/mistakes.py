"""Known wrong answers, each under the sentence that a student who gives it is told."""

import numpy as np


# %% Your two points are the same point, and no stump can give one point two labels.
def stump_points():
    return [1, 1]


# %% Your stump_realise takes the first point to be the left one, but they come in any order.
def stump_realise(points, labels):
    return np.inf if labels[0] == labels[1] else points.mean(), labels[0]


# %% You put a point that lies exactly on the threshold on the wrong side of it.
def stump_realise(points, labels):
    return points.max() + (labels[0] == labels[1]), labels[points.argmin()]


# %% Your stumps only ever face one way.
def stump_realise(points, labels):
    return points[labels == 1].max(initial=-np.inf), 1


# %% Your stump_refute takes the points to be sorted, but they come in any order.
def stump_refute(points):
    return [1, -1, 1]


# %% Your stump_refute takes the three points to be different, but some may be equal.
def stump_refute(points):
    return np.where(points == np.median(points), -1, 1)


# %% Around a single positive point your interval shrinks to that point, but it needs a < b.
def interval_realise(points, labels):
    inside = points[labels == 1]
    return (inside.min(), inside.max()) if len(inside) else (points.max() + 1, points.max() + 2)


# %% Your interval_realise counts on a positive point, but there may be none.
def interval_realise(points, labels):
    return min(points[labels == 1]), max(points[labels == 1]) + 1e-9


# %% You widen your interval by a fixed amount, so it swallows a negative point that is close by.
def interval_realise(points, labels):
    inside = points[labels == 1] if 1 in labels else [points.max() + 1]
    return min(inside) - 0.1, max(inside) + 0.1


# %% You offer labels that are impossible for a stump, but an interval can give them.
def interval_refute(points):
    return np.array([-1, 1, -1])[points.argsort().argsort()]


# %% Your interval_refute takes the points to be sorted, but they come in any order.
def interval_refute(points):
    return [1, -1, 1]


# %% Your box_points always gives points in the plane, whatever p is.
def box_points(p):
    return [[1, 0], [0, 1], [-1, 0], [0, -1]]


# %% One of your points lies in every box around the others, so it cannot be left out alone.
def box_points(p):
    return np.vstack([np.eye(p), 2 * np.eye(p)])


# %% Your box_realise counts on a positive point, but there may be none.
def box_realise(points, labels):
    return points[labels == 1].min(axis=0), points[labels == 1].max(axis=0)


# %% Your box_refute looks at two axes only, as if every box lay in the plane.
def box_refute(points):
    extremes = [*points.argmin(axis=0)[:2], *points.argmax(axis=0)[:2]]
    return [1 if i in extremes else -1 for i in range(len(points))]


# %% You look for a point strictly inside the box of the others, but there need not be one.
def box_refute(points):
    is_inside = (points.min(axis=0) < points) & (points < points.max(axis=0))
    return np.where(is_inside.all(axis=1), -1, 1)


# %% You count on a different point for each face of the box, but one point can touch several.
def box_refute(points):
    indices = np.arange(len(points))
    spare = indices.sum() - points.argmin(axis=0).sum() - points.argmax(axis=0).sum()
    return np.where(indices == spare, -1, 1)
