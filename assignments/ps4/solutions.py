# ruff: noqa: F401
from reference.boxes import tightest_box
