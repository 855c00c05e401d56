"""Two students agree to be a team: one signs an invitation, which only the other can open."""

import contextlib
from datetime import timedelta

from django.core import signing
from django.db import transaction

from grader.course.models import Person, Submission
from grader.course.people.roster import form_team, has_published
from grader.course.policy import Policy
from grader.errors import UserError

LIFETIME = timedelta(days=3)
NOT_VALID = (
    "This invitation has expired, or was made for somebody else. Ask your partner for a new one."
)


def obstacle(student: Person, policy: Policy) -> str:
    """Why they cannot form a team, if they cannot. `form_team` has the last word."""
    work = Submission.objects.filter(team=student.team_id)
    if policy.team_size < 2:
        return "In this course, everybody works alone."
    if student.left_at:
        return "You have left the course."
    if student.team and student.team.is_fixed:
        return "Teams are fixed for the semester."
    if has_published(work):
        return "You have handed in alone for a set that is published, so you go on alone."
    return ""


def invite(student: Person, partner: str, policy: Policy) -> str:
    """`partner` is not looked up, so nobody learns from this who is in the class."""
    if reason := obstacle(student, policy):
        raise UserError(reason)
    if not partner.strip() or _salt(partner) in _salts(student):
        raise UserError("Give your partner's e-mail address or student id, and not your own.")
    return signing.dumps(student.id, salt=_salt(partner))


def inviter(code: str, invited: Person) -> Person:
    for salt in _salts(invited):
        with contextlib.suppress(signing.BadSignature, Person.DoesNotExist):
            number = signing.loads(code, salt=salt, max_age=LIFETIME)
            return Person.objects.get(pk=number, role=Person.Role.STUDENT)
    raise UserError(NOT_VALID)


@transaction.atomic
def join(code: str, invited: Person, policy: Policy) -> Person:
    partner = inviter(code, invited)
    try:
        form_team([partner, invited], policy, invited.signature)
    except UserError as refusal:  # staff's messages name students with their ids
        raise UserError(str(refusal).replace(str(partner), partner.name)) from None
    return partner


def _salts(student: Person) -> list[str]:
    return [_salt(key) for key in (student.email, student.student_id, student.login) if key]


def _salt(key: str) -> str:
    return f"team:{key.strip().casefold()}"
