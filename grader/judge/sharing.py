"""Moved to `imported`."""

from grader.judge.imported.caller import SharingCaller
from grader.judge.imported.handles import SharingStudent

__all__ = ["SharingCaller", "SharingStudent"]
