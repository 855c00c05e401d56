"""Students' requests for a regrade."""

from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from grader.course import decisions, replies
from grader.course.gradebook import Gradebook
from grader.course.models import RegradeRequest
from grader.errors import UserError
from grader.web.access import Request, for_staff
from grader.web.forms import by, page_of, points, seen, typed


@for_staff
def all_requests(request: Request, name: str) -> HttpResponse:
    context = {"name": name, "page": page_of(request, _of_set(name))}
    return render(request, "marking/requests.html", context)


@for_staff
def one_request(request: Request, name: str, number: int) -> HttpResponse:
    asked = get_object_or_404(_of_set(name), pk=number)
    known = decisions.latest() if seen(request) is None else seen(request)
    book = Gradebook(request.course, name, asked.person.team_id)
    if request.method == "POST":
        try:
            given = points(text) if (text := typed(request, "points")) else None
            replies.reply(book, asked, typed(request, "reply"), given, by(request), seen(request))
        except UserError as error:
            messages.error(request, str(error))
            known = decisions.latest() if isinstance(error, decisions.Conflict) else known
        else:
            messages.success(request, f"{asked.person.name} can now read your reply.")
            if following := _of_set(name).filter(replied_at=None).first():
                return redirect("staff_request", name, following.id)
            return redirect("staff_requests", name)
    context = {"name": name, "asked": asked, "standing": book.standing(asked.person, name)}
    return render(request, "marking/request.html", context | {"seen": known})


def _of_set(name: str) -> QuerySet[RegradeRequest]:
    """Those that wait come first, the oldest at the top."""
    asked = RegradeRequest.objects.filter(submission__problem_set=name).select_related("person")
    return asked.order_by(F("replied_at").desc(nulls_first=True), "id")
