"""The commands by which staff decide something about one student."""

import contextlib
from collections.abc import Iterator

from grader.cli.opening import in_course, user
from grader.cli.terminal import say
from grader.course import decisions, recording
from grader.course.decisions import Staff
from grader.course.folder import Course
from grader.course.gradebook import Gradebook, withdrawals
from grader.course.models import Person, Submission
from grader.course.roster import find_student
from grader.course.working import headline, plural
from grader.errors import UserError


@in_course
def comment(course: Course, name: str, who: str, text: str) -> None:
    with _about(course, name, who) as (staff, student):
        staff.comment(student, text)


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
    if exercise and alone:
        raise UserError("A team shares an exercise's points. With --alone, override the whole set.")
    with _about(course, name, who) as (staff, student):
        if exercise:
            staff.override_exercise(student, exercise, points, reason)
        else:
            staff.override_set(student, points, reason, alone)


@in_course
def accept(course: Course, name: str, who: str, attempt: int | None, reason: str) -> None:
    with _about(course, name, who) as (staff, student):
        if attempt:
            staff.choose(student, attempt, reason)
        else:
            staff.accept(student, reason)


@in_course
def extend(course: Course, name: str, who: str, until: str, reason: str) -> None:
    with _about(course, name, who) as (staff, student):
        staff.extend(student, due := course.policy.instant(until), reason)
        say(f"{name} is now due {course.policy.show(due)} for {student} and any partner.")


@in_course
def excuse(course: Course, name: str, who: str, reason: str) -> None:
    with _about(course, name, who) as (staff, student):
        staff.excuse(student, reason)


@in_course
def assign(course: Course, number: int, who: str) -> None:
    student = find_student(who)
    with telling(course, "", student, *Person.objects.filter(team__submission=number)):
        recording.assign(number, student, user())
        say(f"#{number} is the work of {student}.")
        for held in withdrawals().filter(submission=number):
            say(f"It is withdrawn, and counts only after `grader undo {held.id}`.")


@in_course
def withdraw(course: Course, ranges: list[range], reason: str) -> None:
    known = set(Submission.objects.values_list("id", flat=True))
    if unknown := next((n for own in ranges for n in (own[0], own[-1]) if n not in known), None):
        raise UserError(f"There is no submission #{unknown}, so none was withdrawn.")
    found = Submission.objects.in_bulk([n for n in known if any(n in own for own in ranges)])
    if len({one.problem_set_id for one in found.values()}) > len(ranges):
        raise UserError("That range covers several sets, so none was withdrawn. Narrow it.")
    with telling(course, "", *Person.objects.filter(team__submission__in=list(found))):
        decisions.withdraw(found.values(), reason, user())
        say(f"Withdrew {plural(len(found), 'submission')}.")


@in_course
def undo(course: Course, number: int) -> None:
    owners = Person.objects.filter(team__submission__decision=number)
    with telling(course, "", *owners, *Person.objects.filter(decision=number)):
        say(f"Decision {number} is taken back, by decision {decisions.undo(number, user()).id}.")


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


@contextlib.contextmanager
def _about(course: Course, name: str, who: str) -> Iterator[tuple[Staff, Person]]:
    student = find_student(who)
    with telling(course, name, student):
        yield Staff(Gradebook(course, name, student.team_id), name, user()), student
