"""The commands by which staff decide something about one student or submission."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from grader.cli.opening import in_course, telling, user
from grader.cli.terminal import say
from grader.course.folder import Course
from grader.course.grades import decisions
from grader.course.grades.decisions import Staff
from grader.course.grades.gradebook import Gradebook, withdrawals
from grader.course.grades.working import plural
from grader.course.handins import recording
from grader.course.models import Person
from grader.errors import UserError


@contextlib.contextmanager
def staff_for(course: Course, name: str, student: Person) -> Iterator[Staff]:
    with telling(course, name, student):
        yield Staff(Gradebook(course, name, student.team_id), name, user())


def deciding(decision: Callable[..., None]) -> Callable[..., None]:
    """The command for a decision by `Staff` about a student's work on a set."""

    def command(course: Course, name: str, student: Person, **options: Any) -> None:
        with staff_for(course, name, student) as staff:
            decision(staff, student, **options)

    return in_course(command)


comment, accept, excuse = deciding(Staff.comment), deciding(Staff.accept), deciding(Staff.excuse)


@deciding
def override(staff: Staff, student: Person, points: float, exercise: str, reason: str) -> None:
    if exercise:
        staff.override_exercise(student, exercise, points, reason)
    else:
        staff.override_set(student, points, reason, alone=False)


@in_course
def extend(course: Course, name: str, student: Person, until: str, reason: str) -> None:
    with staff_for(course, name, student) as staff:
        staff.extend(student, due := course.policy.instant(until), reason)
        say(f"{name} is now due {course.policy.show(due)} for {student} and any partner.")


@in_course
def assign(course: Course, number: int, student: Person) -> None:
    with telling(course, "", student, *Person.objects.filter(team__submission=number)):
        recording.assign(number, student, user())
        say(f"#{number} is the work of {student}.")
        for held in withdrawals().filter(submission=number):
            say(f"It is withdrawn, and counts only after `grader undo {held.id}`.")


@in_course
def choose(course: Course, number: int, reason: str) -> None:
    [chosen] = decisions.numbered([range(number, number + 1)])
    name, owners = chosen.problem_set_id, Person.objects.filter(team__submission=number)
    if not (student := owners.filter(left_at=None).first() or owners.first()):
        raise UserError(f"Say first whose #{number} is: grader assign {number} STUDENT")
    with staff_for(course, name, student) as staff:
        staff.choose(student, number, reason)


@in_course
def withdraw(course: Course, ranges: list[range], reason: str) -> None:
    found = decisions.numbered(ranges)
    with telling(course, "", *Person.objects.filter(team__submission__in=found)):
        count = decisions.withdraw(found, reason, user())
        say(f"Withdrew {plural(count, 'submission')}, to count for nobody.")


@in_course
def undo(course: Course, number: int) -> None:
    owners = Person.objects.filter(team__submission__decision=number)
    with telling(course, "", *owners, *Person.objects.filter(decision=number)):
        say(f"Decision {number} is taken back, by decision {decisions.undo(number, user()).id}.")
