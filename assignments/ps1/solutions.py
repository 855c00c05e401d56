# ruff: noqa: F401
from reference.bayes import bayes_classifier, bayes_risk
