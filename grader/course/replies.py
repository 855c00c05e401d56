"""Staff's replies to requests for a regrade."""

from django.db import transaction
from django.utils import timezone

from grader.course.decisions import LONGEST_TEXT, Conflict, Staff
from grader.course.gradebook import Gradebook
from grader.course.models import RegradeRequest
from grader.course.runs import storable
from grader.errors import UserError


@transaction.atomic
def reply(
    book: Gradebook,
    asked: RegradeRequest,
    text: str,
    points: float | None,
    by: str,
    seen: int | None = None,
) -> None:
    """With `points`, the exercise is overridden too, and the reply is the reason."""
    if not (text := storable(text).strip()):
        raise UserError("Write a reply. The student will read it.")
    if len(text) > LONGEST_TEXT:
        raise UserError(f"A reply can have {LONGEST_TEXT:,} characters. Shorten it.")
    waiting = RegradeRequest.objects.filter(pk=asked.id, replied_at=None)
    if not waiting.update(reply=text, replied_by=by, replied_at=timezone.now()):
        raise Conflict("This request has been answered meanwhile. Your reply was not saved.")
    if points is not None:
        name = asked.submission.problem_set_id
        staff = Staff(book, name, by, seen)
        if staff.counted(asked.person) != asked.submission_id:
            raise UserError("Another attempt counts by now. Reply without points.")
        staff.override_exercise(asked.person, asked.exercise, points, text)
