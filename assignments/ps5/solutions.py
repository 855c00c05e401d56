# ruff: noqa: F401
from reference.perceptron import perceptron
from reference.stumps import stump_erm, stump_erm_multi
