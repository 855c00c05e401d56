"""Who teaches the course. Once it has an instructor, it always has one."""

from django.db import transaction

from grader.course.grades.decisions import note
from grader.course.models import Person, Submission, Team
from grader.course.people.enrolling import cleaned
from grader.errors import UserError

Role = Person.Role


@transaction.atomic
def appoint(email: str, role: str, by: str, name: str = "") -> Person:
    """Give the person with that address the role. Somebody new is added."""
    if not email.strip():
        raise UserError("Give an e-mail address. Staff sign in with it.")
    details = cleaned({"email": email, "name": name.strip() or email})
    person = Person.objects.filter(email__iexact=details["email"]).first()
    return change_role(person or Person.objects.create(**details), role, by)


@transaction.atomic
def change_role(person: Person, role: str, by: str) -> Person:
    if role not in (Role.TA, Role.INSTRUCTOR):
        raise UserError("A member of staff is a TA or an instructor. Choose one of these.")
    person.refresh_from_db()
    if person.role == role:
        return person
    _keep_an_instructor(person)
    if person.team_id and Submission.objects.filter(team=person.team_id).exists():
        raise UserError(
            f"{person} has handed in work as a student, and so cannot become staff. "
            "Add them under another e-mail address."
        )
    person.role, person.team, person.left_at = role, None, None
    person.save(update_fields=["role", "team", "left_at"])
    Team.objects.filter(members=None).delete()
    note(f"became {Role(role).label}", by, person=person)
    return person


@transaction.atomic
def dismiss(person: Person, by: str) -> None:
    """Their account and their share of the marking go. What they have decided stays."""
    _keep_an_instructor(person)
    Person.objects.filter(pk=person.id).exclude(role=Role.STUDENT).delete()
    note("removed a member of staff", by)


def _keep_an_instructor(without: Person) -> None:
    instructors = Person.objects.filter(role=Role.INSTRUCTOR)
    others = instructors.exclude(pk=without.id)
    if without.password:  # one who has yet to join could not take over
        others = others.exclude(password="")
    if instructors.filter(pk=without.id).exists() and not others.exists():
        raise UserError(
            f"{without} is the last instructor. Add another, and wait until they have joined."
        )
