# Answers as students write them. Each "# %%" section is one notebook cell.
# mypy: ignore-errors
# ruff: noqa: F811
import numpy as np


# %% right: every cut
def stump_erm(x, y):
    best, fewest = None, len(x) + 1
    for threshold in np.unique(x):
        for sign in (1, -1):
            errors = np.sum(np.where(x <= threshold, sign, -sign) != y)
            if errors < fewest:
                best, fewest = (threshold, sign), errors
    return best


# %% right: plain loops
def count_errors(x, y, threshold, sign):
    errors = 0
    for i in range(len(x)):
        prediction = sign if x[i] <= threshold else -sign
        if prediction != y[i]:
            errors += 1
    return errors


def stump_erm(x, y):
    values = sorted(set(x))
    cuts = [-float("inf")] + [(values[i] + values[i + 1]) / 2 for i in range(len(values) - 1)]
    stumps = [[threshold, sign] for threshold in cuts for sign in (-1, 1)]
    return min(stumps, key=lambda stump: count_errors(x, y, *stump))


# %% right: broadcast
def stump_erm(x, y):
    predictions = np.where(x[None, :] <= x[:, None], 1, -1)
    risks = np.array([(sign * predictions != y).mean(axis=1) for sign in (1, -1)])
    row, cut = np.unravel_index(risks.argmin(), risks.shape)
    return np.array([x[cut], 1 - 2 * row])


# %% right: sweep
def stump_erm(x, y):
    pairs = sorted(zip(x.tolist(), y.tolist(), strict=True))
    m = len(pairs)
    errors = sum(label == 1 for _, label in pairs)  # of sign +1, cutting left of everything
    best = min((errors, -np.inf, 1), (m - errors, -np.inf, -1))
    for i, (value, label) in enumerate(pairs):
        errors -= label
        if i == m - 1 or pairs[i + 1][0] > value:
            best = min(best, (errors, value, 1), (m - errors, value, -1))
    return best[1:]


# %% right: cumulative sums
def stump_erm(x, y):
    order = np.argsort(x)
    x, y = x[order], y[order]
    score = 2 * np.cumsum(y) - y.sum()
    can_cut = np.flatnonzero(np.append(np.diff(x) > 0, True))
    i = can_cut[np.abs(score[can_cut]).argmax()]
    return x[i], 1.0 if score[i] > 0 else -1.0


# %% wrong: one sign
def stump_erm(x, y):
    cuts = np.append(-np.inf, x)
    errors = [np.sum(np.where(x <= t, 1, -1) != y) for t in cuts]
    return cuts[np.argmin(errors)], 1


# %% wrong: no constant stump
def stump_erm(x, y):
    values = np.unique(x)
    cuts = (values[:-1] + values[1:]) / 2 if len(values) > 1 else values
    stumps = [(t, s) for t in cuts for s in (1, -1)]
    return max(stumps, key=lambda h: np.where(x <= h[0], h[1], -h[1]) @ y)


# %% wrong: grid
def stump_erm(x, y):
    grid = np.linspace(x.min() - 1, x.max() + 1, 1000)
    scores = np.where(x <= grid[:, None], 1, -1) @ y
    i = np.abs(scores).argmax()
    return grid[i], 1 if scores[i] > 0 else -1


# %% wrong: cuts between equal points
def stump_erm(x, y):
    order = np.argsort(x)
    score = 2 * np.cumsum(y[order]) - y.sum()
    i = np.abs(score).argmax()
    return x[order[i]], 1 if score[i] > 0 else -1


# %% wrong: strict inequality
def stump_erm(x, y):
    results = []
    for t in x:
        for s in (1, -1):
            results.append((np.mean(np.where(x < t, s, -s) != y), t, s))
    _, t, s = min(results)
    return t, s


# %% slow: cubic
def stump_erm(x, y):
    x, y, m = x.tolist(), y.tolist(), len(x)
    best = (m + 1, None, None)
    for t in x:
        errors = 0
        for i in range(m):
            rank = 0
            for j in range(m):
                if x[j] < x[i]:
                    rank += 1
            errors += (1 if sorted(x)[rank] <= t else -1) != y[i]
        best = min(best, (errors, t, 1), (m - errors, t, -1))
    return best[1], best[2]


# %% missing: a module of their own
def stump_erm(x, y):
    from my_stump_toolbox import best_stump

    return best_stump(x, y)


# %% blank: untouched
def stump_erm(x, y):
    # YOUR CODE HERE
    raise NotImplementedError


# %% blank: constant
def stump_erm(x, y):
    threshold, sign = 0.0, 1  # TODO: search for the best ones
    return threshold, sign
