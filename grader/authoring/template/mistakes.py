"""Known wrong answers. Each must lose points, and whoever makes one is told its sentence."""

import numpy as np


# %% You count the mistakes, but a risk is a share of the sample.
def empirical_risk(predictions, labels):
    return np.sum(predictions != labels)


# %% You measure how often the classifier is right, not how often it is wrong.
def empirical_risk(predictions, labels):
    return np.mean(predictions == labels)
