"""Right answers in other styles. Each must earn full marks."""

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
