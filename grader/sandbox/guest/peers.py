"""Moved to `imported`."""

from grader.sandbox.imported.stand_ins import install

__all__ = ["install"]
