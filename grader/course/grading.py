"""Forwards to `runs` and `changes`, until its importers name those."""

from typing import Any

from grader.course import runs
from grader.course.changes import Change, apply_regrade, proposed
from grader.course.changes import preview_regrade as changes
from grader.course.folder import Course
from grader.course.models import Submission
from grader.course.runs import source_of

__all__ = ["Change", "changes", "keep", "proposed", "regrade", "source_of"]


def keep(submission: Submission, fields: dict[str, Any], is_regrade: bool = False) -> None:
    runs.keep(submission, fields, "proposed" if is_regrade else "run")


def regrade(course: Course, name: str, by: str, apply: bool) -> list[Change]:
    return apply_regrade(course, name, by)
