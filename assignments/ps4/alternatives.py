"""Right answers in other styles. Each must earn full marks."""

import itertools
import math

import numpy as np


# %% Realisable: the last row of least risk
def realisable(px, eta, H):
    risks = 1 - (H * eta + (1 - H) * (1 - eta)) @ px
    return np.flatnonzero(risks == 0)[-1] if np.isclose(risks.min(), 0) else None


# %% Realisable: plain loops
def realisable(px, eta, H):
    for j, row in enumerate(H.tolist()):
        if all(px[i] == 0 or eta[i] == row[i] for i in range(len(row))):
            return j
    return None


# %% Excess risk: both inequalities with one side
def erm_excess(tau, m, delta):
    first = 8 * (math.log(tau(m + m)) + np.log(4 / delta)) / m
    return np.sqrt([first, np.log(2 / delta) / (2 * m)]).sum()


# %% Excess risk: both inequalities with two sides
def erm_excess(tau, m, delta):
    first = 8 * (math.log(8 * tau(2.0 * m)) - math.log(delta)) / m
    return first**0.5 + (math.log(4 / delta) / 2 / m) ** 0.5


# %% One array, and a box that is empty on one axis only
def tightest_box(X, y):
    if 1 not in y:
        return np.eye(X.shape[1])[0], np.zeros(X.shape[1])
    return np.sort(X[y == 1], axis=0)[[0, -1]]


# %% A running minimum and maximum, in plain lists
def tightest_box(X, y):
    low, high = [float("inf")] * len(X[0]), [-float("inf")] * len(X[0])
    for point, label in zip(X, y, strict=True):
        if label == 1:
            low, high = list(map(min, low, point)), list(map(max, high, point))
    return [low, high]


# %% Bounds for boxes: numpy floats
def box_sample_size(p, eps, delta):
    return -np.floor(2 * p * (np.log(delta) - np.log(2 * p)) / eps)


def box_risk_bound(p, m, delta):
    return np.array(-2 * p * np.log(delta / p / 2) / m)


# %% No free lunch: the first labelling that is hard enough, in plain lists
def no_free_lunch(learner, m):
    points = range(2 * m)
    for f in itertools.product([1, -1], repeat=2 * m):
        mistakes = 0
        for xs in itertools.product(points, repeat=m):
            prediction = learner(list(xs), [f[x] for x in xs])
            mistakes += sum(prediction[x] != f[x] for x in points)
        if 4 * mistakes >= (2 * m) ** (m + 1):
            return f
    return None


# %% No free lunch: a hardest labelling, in floats
def no_free_lunch(learner, m):
    labellings = 2.0 * np.array(list(np.ndindex(*[2] * 2 * m))) - 1
    samples = np.array(list(np.ndindex(*[2 * m] * m)))
    agreement = [sum(learner(xs, f[xs]) @ f for xs in samples) for f in labellings]
    return labellings[np.argsort(agreement)[0]]


# %% Sample complexity: climb to a fixed point
def agnostic_m(d, eps, delta):
    m = d
    while m < (needed := 32 / eps**2 * (d * np.log(2 * np.e * m / d) + np.log(4 / delta))):
        m = np.ceil(needed)
    return m


# %% Sample complexity: the radius with em/d, one binary digit at a time
def agnostic_m(d, eps, delta):
    too_few = d
    for power in reversed(range(50)):
        m = too_few + 2**power
        if 2 * math.sqrt(8 * (d * (1 + math.log(m / d)) + math.log(4 / delta)) / m) > eps:
            too_few = m
    return too_few + 1
