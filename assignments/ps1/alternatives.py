"""Right answers in other styles. Each must earn full marks."""

import math
from fractions import Fraction

import numpy as np


# %% Booleans with 0 at a tie, and a plain sum
def bayes_classifier(eta):
    return eta > 0.5


def bayes_risk(px, eta):
    return sum(p * min(e, 1 - e) for p, e in zip(px, eta, strict=True))


# %% Floats, and an array without axes
def bayes_classifier(eta):
    return np.round(eta)


def bayes_risk(px, eta):
    return np.array(0.5 - px @ abs(eta - 0.5))


# %% A list, and a risk that prints and overwrites its argument
def bayes_classifier(eta):
    return [int(e >= 0.5) for e in eta]


def bayes_risk(px, eta):
    eta[eta > 0.5] -= 1
    print(eta)
    return px @ abs(eta)


# %% A generator
def bayes_classifier(eta):
    return (int(e >= 0.5) for e in eta)


# %% A coin toss at a tie
def bayes_classifier(eta):
    return np.where(eta == 0.5, np.random.randint(2, size=len(eta)), eta > 0.5)


# %% Empirical risk: an exact fraction
def empirical_risk(pred, y, loss):
    pairs = [(Fraction(a), Fraction(b)) for a, b in zip(pred.tolist(), y.tolist(), strict=True)]
    return Fraction(sum(a != b if loss == "01" else (a - b) ** 2 for a, b in pairs), len(pairs))


# %% Memoriser: a set of pairs, and a tuple of booleans
def memoriser(x, y, queries):
    sample = set(zip(x, y, strict=True))
    return tuple((query, 1) in sample for query in queries)


# %% Error split: plain loops, and a list
def error_split(px, eta, H, k):
    def risk(h):
        return sum(px[i] * (1 - eta[i] if h[i] else eta[i]) for i in range(len(px)))

    best = min(risk(h) for h in H)
    return [risk(H[k]) - best, best - risk([e > 0.5 for e in eta])]


# %% Least squares: Gram-Schmidt, with 0 for each column that adds nothing
def fit_columns(columns, y):
    basis, theta = [], np.zeros(len(columns))
    for rest, recipe in zip(columns, np.eye(len(columns)), strict=True):
        for unit, made_of in basis:
            rest, recipe = rest - (unit @ rest) * unit, recipe - (unit @ rest) * made_of
        if (length := math.hypot(*rest)) > 1e-8:
            basis.append((rest / length, recipe / length))
            theta += (rest @ y) * recipe / length**2
    return theta.tolist()


def least_squares(X, y):
    return fit_columns([np.ones(len(y)), *X.T], y)


def poly_fit(x, y, M):
    return fit_columns([x**power for power in range(M + 1)], y)


# %% Least squares: a free intercept by centring, and the normal equations
def least_squares(X, y):
    slopes = np.linalg.pinv(X - X.mean(axis=0), 1e-10) @ (y - y.mean())
    return (y.mean() - X.mean(axis=0) @ slopes, *slopes)


def poly_fit(x, y, M):
    A = np.array([[value**power for power in range(M + 1)] for value in x])
    return np.linalg.pinv(A.T @ A) @ A.T @ y


# %% Ridge: the dual form, as a list
def ridge(X, y, lam):
    a = np.linalg.inv(X @ X.T + 1 + len(y) * lam * np.eye(len(y))) @ y
    return [a.sum(), *a @ X]


# %% Likelihood: plain Python, point by point
def gaussian_nll(theta, X, y, sigma):
    total = 0
    for row, target in zip(X.tolist(), y.tolist(), strict=True):
        mean = theta[0] + sum(a * b for a, b in zip(theta[1:], row, strict=True))
        total += math.log(sigma) + math.log(math.tau) / 2 + (target - mean) ** 2 / (2 * sigma**2)
    return total
