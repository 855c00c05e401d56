"""What the commands in a course share."""

import functools
import getpass
from collections.abc import Callable
from typing import Any

from django.db import OperationalError

from grader.course.folder import open_course
from grader.errors import UserError


def in_course(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the course that it is run in, and that course's name for any set."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        course = open_course()
        if options.get("name"):
            options["name"] = course.name_of(options["name"])
        try:
            command(course, **options)
        except OperationalError as error:
            raise UserError(
                f"The gradebook cannot be written ({error}). Check the free disk space and its "
                "permissions, and run this again. What was recorded before is safe."
            ) from error

    return run


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "staff"
