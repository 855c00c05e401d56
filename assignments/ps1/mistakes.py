"""Known wrong answers, each under the sentence that a student who gives it is told."""

import numpy as np


# %% You call the two labels -1 and +1, but in this set they are 0 and 1.
def bayes_classifier(eta):
    return np.where(eta > 0.5, 1, -1)


# %% You read eta as the probability of label 0, so your predictions are the wrong way round.
def bayes_classifier(eta):
    return eta < 0.5


# %% You compare each eta with the others, but the best label at a point does not depend on them.
def bayes_classifier(eta):
    return eta > eta.mean()


# %% You round eta or allow a tolerance, so a small advantage for one label gets lost.
def bayes_classifier(eta):
    return eta.round(2) >= 0.5


# %% You draw your labels at random. That imitates the data, but does not make the risk least.
def bayes_classifier(eta):
    return np.random.random(len(eta)) < eta


# %% Where both labels are equally good you answer with something in between, which is no label.
def bayes_classifier(eta):
    return np.heaviside(eta - 0.5, 0.5)


# %% You treat all points as equally likely, whatever px says.
def bayes_risk(px, eta):
    return np.minimum(eta, 1 - eta).mean()


# %% You add up the errors at the points as if each point were certain to be drawn.
def bayes_risk(px, eta):
    return np.minimum(eta, 1 - eta).sum()


# %% You work out how often the best classifier is right, which is its accuracy and not its risk.
def bayes_risk(px, eta):
    return px @ np.maximum(eta, 1 - eta)


# %% You choose one label for the whole domain, but a classifier may choose anew at each point.
def bayes_risk(px, eta):
    return min(px @ eta, px @ (1 - eta))


# %% You leave out the points where the label is a coin toss, as if no error could happen there.
def bayes_risk(px, eta):
    return px @ (eta * (eta < 0.5) + (1 - eta) * (eta > 0.5))


# %% You count the errors where the classifier says 0, but not those where it says 1.
def bayes_risk(px, eta):
    return px @ (eta * (eta <= 0.5))


# %% You count the errors where the classifier says 1, but not those where it says 0.
def bayes_risk(px, eta):
    return px @ ((1 - eta) * (eta >= 0.5))


# %% You round the risk, so only its first few digits are right.
def bayes_risk(px, eta):
    return round(px @ np.minimum(eta, 1 - eta), 4)
