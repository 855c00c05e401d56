"""Known wrong answers, each under the sentence that a student who gives it is told."""

import numpy as np


def around(points, pad=0):
    if not len(points):
        return np.ones(points.shape[1]), np.zeros(points.shape[1])
    return points.min(axis=0) - pad, points.max(axis=0) + pad


# %% Your box goes around the negative points too. In Python, -1 counts as true.
def tightest_box(X, y):
    return around(X[y.astype(bool)])


# %% You leave room around the points, but a box is closed: a point on a face is already inside.
def tightest_box(X, y):
    return around(X[y == 1], pad=1e-9)


# %% You pull the faces inwards, so the outermost positive points end up outside your box.
def tightest_box(X, y):
    return around(X[y == 1], pad=-0.01)


# %% Your running maximum starts at 0, as if coordinates could not all be negative.
def tightest_box(X, y):
    return X[y == 1].min(axis=0, initial=np.inf), X[y == 1].max(axis=0, initial=0)


# %% Your running minimum and maximum both start at 0, so your box always holds the origin.
def tightest_box(X, y):
    return X[y == 1].min(axis=0, initial=0), X[y == 1].max(axis=0, initial=0)


# %% Your running minimum and maximum start from big numbers, but coordinates can be bigger.
def tightest_box(X, y):
    return X[y == 1].min(axis=0, initial=99999), X[y == 1].max(axis=0, initial=-99999)


# %% With no positive point you give a box of size zero, but that still holds a point.
def tightest_box(X, y):
    return around(X[y == 1] if 1 in y else 0 * X)


# %% You count on a positive point, but there may be none.
def tightest_box(X, y):
    return X[y == 1].min(axis=0), X[y == 1].max(axis=0)


# %% You look at two axes only, as if every box lay in the plane.
def tightest_box(X, y):
    return around(X[y == 1, :2])
