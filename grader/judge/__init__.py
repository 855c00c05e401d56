"""Runs a set's pytest tests, outside the sandbox, against a submission inside it."""

from grader.judge.judge import Judge

__all__ = ["Judge"]
