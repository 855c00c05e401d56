"""Forwards to grader.assignment."""

from grader.assignment import Assignment, NotebookSet, Slot

__all__ = ["NotebookSet", "Slot", "laid_out"]


def laid_out(assignment: Assignment) -> Assignment:
    return assignment
