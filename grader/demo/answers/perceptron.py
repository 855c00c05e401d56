# Answers as students write them. Each "# %%" section is one notebook cell.
# mypy: ignore-errors
# ruff: noqa: F811
import numpy as np


# %% right: passes
def perceptron(X, y):
    w, b, updates = np.zeros(X.shape[1]), 0.0, 0
    converged = False
    while not converged:
        converged = True
        for i in range(len(X)):
            if y[i] * (X[i] @ w + b) <= 0:
                w += y[i] * X[i]
                b += y[i]
                updates += 1
                converged = False
    return w, b, updates


# %% right: constant feature
def perceptron(X, y):
    Z = y[:, None] * np.column_stack([X, np.ones(len(X))])
    v, updates = np.zeros(Z.shape[1]), 0
    while (mistakes := Z[Z @ v <= 0]).size:
        v += mistakes[0]
        updates += 1
    return v[:-1], v[-1], updates


# %% right: plain lists
def perceptron(X, y):
    data = list(zip(X.tolist(), y.tolist(), strict=True))
    w, b, updates = [0] * len(X[0]), 0, 0
    while True:
        for x, label in reversed(data):
            if label * (sum(w[j] * x[j] for j in range(len(w))) + b) <= 0:
                w = [w[j] + label * x[j] for j in range(len(w))]
                b += label
                updates += 1
                break
        else:
            return [w, b, updates]


# %% right: random order
def perceptron(X, y):
    import random

    w, b, updates = np.zeros(X.shape[1]), 0, 0
    while True:
        mistakes = (y * (X @ w + b) <= 0).nonzero()[0]
        if len(mistakes) == 0:
            return w, b, updates
        i = random.choice(mistakes.tolist())
        w, b, updates = w + y[i] * X[i], b + y[i], updates + 1


# %% wrong: margin 0 accepted
def perceptron(X, y):
    w, b, updates = np.zeros(X.shape[1]), 0, 0
    while True:
        predictions = np.where(X @ w + b >= 0, 1, -1)
        if (predictions == y).all():
            return w, b, updates
        i = np.argmax(predictions != y)
        w, b, updates = w + y[i] * X[i], b + y[i], updates + 1


# %% wrong: early return
def perceptron(X, y):
    w, b = np.zeros(X.shape[1]), 0
    for x, label in zip(X, y, strict=True):
        if label * (x @ w + b) <= 0:
            return w + label * x, b + label, 1
    return w, b, 0


# %% wrong: one pass
def perceptron(X, y):
    w, b, updates = np.zeros(X.shape[1]), 0, 0
    for x, label in zip(X, y, strict=True):
        if label * (x @ w + b) <= 0:
            w, b, updates = w + label * x, b + label, updates + 1
    return w, b, updates


# %% wrong: capped
def perceptron(X, y, max_iter=1000):
    w, b, updates = np.zeros(X.shape[1]), 0, 0
    for _ in range(max_iter):
        before = updates
        for x, label in zip(X, y, strict=True):
            if label * (x @ w + b) <= 0:
                w, b, updates = w + label * x, b + label, updates + 1
        if updates == before:
            break
    return w, b, updates


# %% wrong: passes counted
def perceptron(X, y):
    w, b, t = np.zeros(X.shape[1]), 0, 0
    while np.any(y * (X @ w + b) <= 0):
        t += 1
        for x, label in zip(X, y, strict=True):
            if label * (x @ w + b) <= 0:
                w, b = w + label * x, b + label
    return w, b, t


# %% endless: no bias
def perceptron(X, y):
    w, updates = np.zeros(X.shape[1]), 0
    while np.any(y * (X @ w) <= 0):
        i = np.argmin(y * (X @ w))
        w += y[i] * X[i]
        updates += 1
    return w, 0, updates


# %% blank: untouched
def perceptron(X, y):
    # YOUR CODE HERE
    raise NotImplementedError


# %% blank: constant
def perceptron(X, y):
    w, b = np.zeros(X.shape[1]), 0
    # TODO: the update loop
    return w, b, 0
