"""Finds a problem set and loads it."""

from pathlib import Path

from grader.assignment.contents import SOLUTIONS, Assignment, installed
from grader.assignment.manifest import COURSE, HIDDEN, NOTEBOOKS, SETTINGS
from grader.assignment.settings import SCHEMA, SettingsFile, assignment_settings
from grader.assignment.slots import Slot, TestCell
from grader.errors import UserError

__all__ = [
    "COURSE", "HIDDEN", "NOTEBOOKS", "SETTINGS", "SOLUTIONS", "Assignment", "Slot", "TestCell",
    "find_course", "installed", "load_assignment",
]  # fmt: skip


def load_assignment(name: str | Path) -> Assignment:
    """The set in that folder, else of that name in the current course, else the bundled one."""
    folder = _find(name)
    settings = assignment_settings(SettingsFile(folder / SETTINGS, SCHEMA))
    assignment = Assignment(folder.resolve(), **settings)
    if not assignment.has_placed_test_files:
        _ = assignment.slots  # a slip in a marker is reported now, as one in the settings is
    return assignment


def find_course() -> Path | None:
    """The course folder that the working directory is in, if any."""
    here = Path.cwd()
    return next((one for one in (here, *here.parents) if (one / COURSE).is_file()), None)


def _find(name: str | Path) -> Path:
    courses = (find_course() or Path()) / "assignments", installed("assignments")
    for folder in Path(name), *(course / name for course in courses):
        if (folder / SETTINGS).is_file():
            return folder
    known = {path.parent.name for course in courses for path in course.glob(f"*/{SETTINGS}")}
    raise UserError(
        f"There is no assignment {str(name)!r}. Give a folder that holds an {SETTINGS}, "
        f"or one of these names: {', '.join(sorted(known))}."
    )
