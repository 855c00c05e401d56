"""Forwards to `changes`, until its importers name that."""

from grader.course.changes import consequences

__all__ = ["consequences"]
