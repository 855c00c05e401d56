"""A student's request that one exercise be looked at again."""

from django.db import transaction

from grader.course.decisions import LONGEST_TEXT
from grader.course.models import RegradeRequest
from grader.course.own_work import OwnSet
from grader.course.runs import storable
from grader.errors import UserError


def exercises(own: OwnSet) -> list[str]:
    """Those that the student can ask about."""
    can_ask = own.revealed and own.history.counted and not own.student.left_at
    return list(own.book.scheme(own.name).worth) if can_ask else []


@transaction.atomic
def ask(own: OwnSet, exercise: str, text: str) -> RegradeRequest:
    if not own.history.counted or exercise not in exercises(own):
        raise UserError("Choose an exercise of a set for which you have a published grade.")
    if not (text := text.replace("\r\n", "\n").strip()):
        raise UserError("Say what you think was graded wrongly.")
    if len(text) > LONGEST_TEXT:
        raise UserError(f"A request can have {LONGEST_TEXT:,} characters. Shorten it.")
    subject = {"submission_id": own.history.counted.id, "exercise": exercise}
    if RegradeRequest.objects.filter(replied_at=None, **subject).exists():
        raise UserError(f"A request about `{exercise}` is waiting already. Wait for its reply.")
    return RegradeRequest.objects.create(person=own.student, text=storable(text), **subject)


def asked(own: OwnSet) -> list[RegradeRequest]:
    """The team's, the latest first. Replies speak of hidden tests, so they hide with the grade."""
    numbers = [attempt.id for attempt, _ in own.history.fates] if own.revealed else []
    return list(RegradeRequest.objects.filter(submission__in=numbers).order_by("-id"))
