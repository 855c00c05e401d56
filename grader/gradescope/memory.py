"""A container's memory and time must do for the run and the judge alike."""

from dataclasses import replace

from grader.assignment import Assignment
from grader.sandbox.limits import Limits

CONTAINER_MB = 768
#: The judge, and the 256 MB that a run's processes together may take on top of `memory_mb`.
OVERHEAD_MB = 384
CELL_SECONDS = 10
#: As in run_autograder.
SECONDS = 570
CPUS = 0.5


def fitted(assignment: Assignment) -> Assignment:
    """The set as it is graded there: within the default container, unless it names a limit."""
    named = assignment.settings_file.read().get("limits", {})
    limits = assignment.limits
    if "memory_mb" not in named:
        limits = replace(limits, memory_mb=CONTAINER_MB - OVERHEAD_MB)
    if "cell_seconds" not in named:
        limits = replace(limits, cell_seconds=CELL_SECONDS)
    return replace(assignment, limits=limits)


def endless_seconds(limits: Limits, exercises: int) -> float:
    """The real time there if each exercise loops for ever, both in a cell and in its tests."""
    cells = min(exercises * limits.cell_seconds, 2 * limits.total_seconds)
    tests = exercises * (limits.cell_seconds + 3 * limits.short_seconds)
    return (cells + tests) / CPUS
