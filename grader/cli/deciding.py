"""The commands by which staff decide something about one student."""

from grader.cli.opening import in_course, user
from grader.cli.terminal import say
from grader.course import decisions, recording
from grader.course.decisions import Staff
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.models import Person
from grader.course.roster import find_student
from grader.course.working import headline
from grader.errors import UserError


@in_course
def comment(course: Course, name: str, who: str, text: str) -> None:
    staff, student = _about(course, name, who)
    staff.comment(student, text)
    say_standing(course, name, student)


@in_course
def override(
    course: Course,
    name: str,
    who: str,
    points: float,
    exercise: str | None,
    alone: bool,
    reason: str,
) -> None:
    staff, student = _about(course, name, who)
    if exercise and alone:
        raise UserError("A team shares an exercise's points. With --alone, override the whole set.")
    if exercise:
        staff.override_exercise(student, exercise, points, reason)
    else:
        staff.override_set(student, points, reason, alone)
    say_standing(course, name, student)


@in_course
def accept(course: Course, name: str, who: str, attempt: int | None, reason: str) -> None:
    staff, student = _about(course, name, who)
    if attempt:
        staff.choose(student, attempt, reason)
    else:
        staff.accept(student, reason)
    say_standing(course, name, student)


@in_course
def extend(course: Course, name: str, who: str, until: str, reason: str) -> None:
    staff, student = _about(course, name, who)
    staff.extend(student, due := course.policy.instant(until), reason)
    say(f"{name} is now due {course.policy.show(due)} for {student} and any partner.")
    say_standing(course, name, student)


@in_course
def excuse(course: Course, name: str, who: str, reason: str) -> None:
    staff, student = _about(course, name, who)
    staff.excuse(student, reason)
    say_standing(course, name, student)


@in_course
def assign(course: Course, number: int, who: str) -> None:
    student = find_student(who)
    say_standing(course, recording.assign(number, student, user()).problem_set_id, student)


@in_course
def undo(course: Course, number: int) -> None:
    say(f"Decision {number} is taken back, by decision {decisions.undo(number, user()).id}.")


def say_standing(course: Course, name: str, student: Person) -> None:
    book = Gradebook(course, name, student.team_id)
    say(*(f"{one}, {name}: {headline(book.standing(one, name))}" for one in book.students))


def _about(course: Course, name: str, who: str) -> tuple[Staff, Person]:
    student = find_student(who)
    return Staff(Gradebook(course, name, student.team_id), name, user()), student
