"""What the commands in a course share."""

import contextlib
import functools
import getpass
from collections.abc import Callable, Iterator
from typing import Any

from django.db import OperationalError

from grader.cli.terminal import say
from grader.course.folder import Course, open_course
from grader.course.grades.gradebook import Gradebook
from grader.course.grades.working import headline
from grader.course.models import Person
from grader.course.people.roster import find_student
from grader.errors import UserError


def in_course(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the course that it is run in, with its set and student looked up there."""

    def run(**options: Any) -> None:
        course = open_course()
        for key, look_up in ("name", course.name_of), ("student", find_student):
            if options.get(key) is not None:
                options[key] = look_up(options[key])
        try:
            command(course, **options)
        except OperationalError as error:
            raise UserError(
                f"The gradebook cannot be written ({error}). Check the free disk space and its "
                "permissions, and run this again. What was recorded before is safe."
            ) from error

    return functools.update_wrapper(run, command)


@contextlib.contextmanager
def telling(course: Course, name: str, *students: Person) -> Iterator[None]:
    """Says where their teams then stand in that set, and in any other that has changed."""

    def headlines() -> dict[tuple[Person, str], str]:
        teams = {one.team_id for one in Person.objects.filter(pk__in=[s.id for s in students])}
        return {
            (member, one): headline(standing)
            for book in (Gradebook(course, team=team) for team in teams)
            for member in book.students
            for one, standing in book.standings[member.id].items()
        }

    before = headlines()
    yield
    for (member, one), now in headlines().items():
        if (was := before.get((member, one), now)) != now or one == name:
            say(f"{member}, {one}: {f'{was} -> ' * (was != now)}{now}")


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "staff"
