# Answers as students write them. Each "# %%" section is one notebook cell.
# mypy: ignore-errors
# ruff: noqa: F811
import numpy as np


# %% right: every cut
def stump_erm_multi(X, y):
    best, fewest = None, np.inf
    for axis in range(X.shape[1]):
        for threshold in np.unique(X[:, axis]):
            for sign in (1, -1):
                errors = np.sum(np.where(X[:, axis] <= threshold, sign, -sign) != y)
                if errors < fewest:
                    best, fewest = (axis, threshold, sign), errors
    return best


# %% right: plain loops
def stump_erm_multi(X, y):
    rows, labels = X.tolist(), y.tolist()
    candidates = []
    for axis in range(len(rows[0])):
        for cut in rows:
            wrong = 0
            for row, label in zip(rows, labels, strict=True):
                if (row[axis] <= cut[axis]) != (label == 1):
                    wrong += 1
            candidates.append([wrong, axis, cut[axis], 1])
            candidates.append([len(rows) - wrong, axis, cut[axis], -1])
    return min(candidates)[1:]


# %% right: broadcast
def stump_erm_multi(X, y):
    predictions = np.where(X[None, :, :] <= X[:, None, :], 1.0, -1.0)  # cut, point, axis
    scores = (predictions * y[None, :, None]).sum(axis=1)
    cut, axis = np.unravel_index(np.abs(scores).argmax(), scores.shape)
    return np.array([axis, X[cut, axis], 1 if scores[cut, axis] > 0 else -1])


# %% right: cumulative sums
def stump_erm_multi(X, y):
    order = np.argsort(X, axis=0)
    values = np.take_along_axis(X, order, axis=0)
    scores = 2 * np.cumsum(y[order], axis=0) - y.sum()
    quality = np.where(np.diff(values, axis=0, append=np.inf) > 0, np.abs(scores), -1)
    i, axis = np.unravel_index(quality.argmax(), quality.shape)
    return axis, values[i, axis], 1 if scores[i, axis] > 0 else -1


# %% wrong: first axis only
def stump_erm_multi(X, y):
    for axis in range(X.shape[1]):
        x = X[:, axis]
        scores = [np.where(x <= t, 1, -1) @ y for t in x]
        i = np.argmax(np.abs(scores))
        return axis, x[i], 1 if scores[i] > 0 else -1
    return None


# %% wrong: threshold from another axis
def stump_erm_multi(X, y):
    best_score = -1
    for axis, x in enumerate(X.T):
        scores = np.where(x <= x[:, None], 1, -1) @ y
        i = np.abs(scores).argmax()
        threshold = x[i]
        if abs(scores[i]) >= best_score:
            best_axis, best_score, sign = axis, abs(scores[i]), 1 if scores[i] > 0 else -1
    return best_axis, threshold, sign


# %% wrong: most correlated axis
def stump_erm_multi(X, y):
    correlation = (y - y.mean()) @ (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12)
    axis = np.abs(correlation).argmax()
    x = X[:, axis]
    scores = np.where(x <= x[:, None], 1, -1) @ y
    i = np.abs(scores).argmax()
    return axis, x[i], 1 if scores[i] > 0 else -1


# %% wrong: cuts between equal points
def stump_erm_multi(X, y):
    order = np.argsort(X, axis=0)
    scores = 2 * np.cumsum(y[order], axis=0) - y.sum()
    i, axis = np.unravel_index(np.abs(scores).argmax(), scores.shape)
    return axis, X[order[i, axis], axis], 1 if scores[i, axis] > 0 else -1


# %% blank: untouched
def stump_erm_multi(X, y):
    # YOUR CODE HERE
    raise NotImplementedError


# %% blank: no return
def stump_erm_multi(X, y):
    for axis in range(X.shape[1]):
        print("axis", axis)  # ran out of time here
