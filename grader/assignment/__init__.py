"""Finds a problem set and loads it."""

from pathlib import Path

from grader.assignment.contents import SOLUTIONS, Assignment, installed
from grader.assignment.manifest import COURSE, HIDDEN, NOTEBOOKS, SETTINGS
from grader.assignment.notebook_set import NotebookSet, Slot
from grader.assignment.settings import SCHEMA, SettingsFile, assignment_settings
from grader.errors import UserError

__all__ = [
    "COURSE", "HIDDEN", "NOTEBOOKS", "SETTINGS", "SOLUTIONS", "Assignment", "NotebookSet", "Slot",
    "find_course", "installed", "load_assignment",
]  # fmt: skip


def load_assignment(name: str | Path) -> Assignment:
    """The set in that folder, else of that name in the current course, else the bundled one."""
    folder = _find(name)
    settings = assignment_settings(SettingsFile(folder / SETTINGS, SCHEMA))
    kind = NotebookSet if any((folder / one).is_file() for one in NOTEBOOKS) else Assignment
    return kind(folder.resolve(), **settings)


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
