"""Moved to `imported`."""

from grader.sandbox.imported.requests import Sharing

__all__ = ["Sharing"]
