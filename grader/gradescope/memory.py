"""A container's memory holds the run and the judge alike."""

from dataclasses import replace

from grader.assignment import Assignment

CONTAINER_MB = 768
#: The judge, and the 256 MB that a run's processes together may take on top of `memory_mb`.
OVERHEAD_MB = 384


def fitted(assignment: Assignment) -> Assignment:
    """The set as it is graded there: within the default container, unless it names a limit."""
    if "memory_mb" in assignment.settings_file.read().get("limits", {}):
        return assignment
    limits = replace(assignment.limits, memory_mb=CONTAINER_MB - OVERHEAD_MB)
    return replace(assignment, limits=limits)
