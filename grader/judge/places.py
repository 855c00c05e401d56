"""Moved to `imported`."""

from grader.judge.imported.places import Places, landmarks

__all__ = ["Places", "landmarks"]
