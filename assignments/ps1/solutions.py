# ruff: noqa: F401
from reference.bayes import bayes_classifier, bayes_risk
from reference.regression import gaussian_nll, least_squares, poly_fit, ridge
from reference.risk import empirical_risk, error_split, memoriser
