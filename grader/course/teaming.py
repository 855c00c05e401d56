"""Two students agree to be a team: one signs an invitation, which only the other can open."""

from datetime import timedelta

from django.core import signing
from django.db import transaction

from grader.course.models import Person, Submission
from grader.course.policy import Policy
from grader.course.roster import form_team
from grader.errors import UserError

LIFETIME = timedelta(days=3)
NOT_VALID = (
    "This invitation has expired, or was made for another e-mail address than yours. "
    "Ask your partner for a new one."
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
    if work.exclude(problem_set__published_at=None).exists():
        return "You have handed in alone for a set that is published, so you go on alone."
    return ""


def invite(student: Person, email: str, policy: Policy) -> str:
    """The address is not looked up, so nobody learns from this who is in the class."""
    if reason := obstacle(student, policy):
        raise UserError(reason)
    if "@" not in email or _salt(email) == _salt(student.email):
        raise UserError("Give your partner's e-mail address, as their Account page shows it.")
    return signing.dumps(student.id, salt=_salt(email))


def inviter(code: str, invited: Person) -> Person:
    try:
        number = signing.loads(code, salt=_salt(invited.email), max_age=LIFETIME)
        return Person.objects.get(pk=number, role=Person.Role.STUDENT)
    except (signing.BadSignature, Person.DoesNotExist):
        raise UserError(NOT_VALID) from None


@transaction.atomic
def join(code: str, invited: Person, policy: Policy) -> Person:
    partner = inviter(code, invited)
    try:
        form_team([partner, invited], policy, invited.email or invited.name)
    except UserError as refusal:  # staff's messages name students with their ids
        raise UserError(str(refusal).replace(str(partner), partner.name)) from None
    return partner


def _salt(email: str) -> str:
    return f"team:{email.strip().casefold()}"
