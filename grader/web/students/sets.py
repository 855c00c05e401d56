"""A student's problem sets: handing in, feedback and grades."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from grader.course import attempts, own_work, regrade_requests, uploads
from grader.course.gradebook import Gradebook
from grader.course.own_work import OwnAttempt, OwnSet, own_sets
from grader.course.public_checks import public_checks
from grader.errors import UserError
from grader.web.access import Request, for_students
from grader.web.forms import page_of
from grader.web.responses import download, inert_page
from grader.web.students.shared import found, own_set, receive

#: The look of each fate's pill, its word, and the reason.
FATES = {
    attempts.COUNTS: ("pass", "Counts", ""),
    attempts.CHOSEN: ("pass", "Counts", "Staff chose it"),
    attempts.REPLACED: ("", "Replaced", ""),
    attempts.PASSED_OVER: ("", "Does not count", "Staff chose another attempt"),
    attempts.REPEAT: ("", "No change", "The same files as before"),
    attempts.UNREADABLE: ("fail", "Does not count", "It could not be read"),
    attempts.ATTACHED: ("pass", "Added", "The marker sees it"),
    attempts.WITHDRAWN: ("", "Does not count", "Staff withdrew it"),
    attempts.UNTIMED: ("", "Does not count", "It is not known when it came"),
    attempts.PRACTICE: ("waiting", "Practice", ""),
    attempts.TOO_LATE: ("fail", "Does not count", "It came after the last late day"),
    attempts.OUT_OF_DAYS: ("fail", "Does not count", "Too few late days were left"),
}


@for_students
def index(request: Request) -> HttpResponse:
    student, sets = request.student, own_sets(request.course, request.student)
    book = (
        next(iter(sets.values())).book if sets else Gradebook(request.course, team=student.team_id)
    )
    context = {"sets": sets.values(), "total": own_work.total(sets), "now": timezone.now()}
    return render(request, "students/sets.html", context | {"days_left": book.days_left(student)})


@for_students
def detail(request: Request, name: str, number: int | None = None) -> HttpResponse:
    is_poll = request.headers.get("HX-Trigger") == "waiting"
    # Most of a deadline night's requests end here, after one query.
    if is_poll and number and (since := own_work.unchecked_since(request.student, name, number)):
        return _still_waiting(request, _waiting(name, number, since))
    own = own_set(request, name)
    shown = None if number is None else found(own.attempt(number))
    if is_poll and shown and shown.is_waiting:
        return _still_waiting(request, _waiting_for(own, shown))
    return _page(request, own, shown)


@for_students
@require_POST
def upload(request: Request, name: str) -> HttpResponse:
    own_set(request, name)
    try:
        number = receive(request, name)
    except uploads.Refusal as refusal:
        # Only the terms are swapped, so that the chosen files stay in the form.
        response = _page(request, own_set(request, name), refusal=refusal)
        response["HX-Retarget"] = response["HX-Reselect"] = "#terms"
        return response
    is_practice = found(own_set(request, name).attempt(number)).fate == attempts.PRACTICE
    query = {"closed": 1} if is_practice and "practice" not in request.POST else None
    return redirect(reverse("own-attempt", args=[name, number], query=query))


@for_students
@require_POST
def ask_for_regrade(request: Request, name: str) -> HttpResponse:
    own = own_set(request, name)
    try:
        regrade_requests.ask(own, request.POST.get("exercise", ""), request.POST.get("text", ""))
    except UserError as refusal:
        messages.error(request, str(refusal))
        return _page(request, own)
    messages.success(request, "Your request has been sent. The reply will appear on this page.")
    return redirect("own-set", name)


@for_students
def notebook(request: Request, name: str, is_worked: bool = False) -> FileResponse:
    return download(*found(own_set(request, name).notebook(is_worked)))


@for_students
def files(request: Request, name: str, number: int) -> FileResponse:
    attempt = found(own_set(request, name).attempt(number))
    file_name = attempt.files[0] if len(attempt.files) == 1 else f"{name}-attempt-{number}.zip"
    return download(file_name, partial(own_work.write_files, attempt))


@for_students
def report(request: Request, name: str, number: int) -> HttpResponse:
    own = own_set(request, name)
    return inert_page(found(own.report(found(own.attempt(number)))))


def _page(
    request: Request, own: OwnSet, shown: OwnAttempt | None = None, refusal: UserError | None = None
) -> HttpResponse:
    now, shown = timezone.now(), shown or next(iter(own.attempts), None)
    change = uploads.next_change(own, now)
    context: dict[str, Any] = {
        **(_waiting_for(own, shown) if shown else {}),
        "own": own,
        "shown": shown,
        "checks": public_checks(own, shown) if shown and shown.has_preview else None,
        "terms": uploads.terms(own, now),
        "terms_end": change,
        # A browser's timer overflows after 24 days.
        "terms_seconds": change and min(change - now, timedelta(days=1)).total_seconds(),
        "refusal": refusal,
        "page": page_of(request, own.attempts),
        "FATES": FATES,
        "PRACTICE": attempts.PRACTICE,
        "limits": uploads,
        "exercises": regrade_requests.exercises(own),
        "requests": regrade_requests.asked(own),
    }
    return render(request, "students/set.html", context)


def _still_waiting(request: Request, context: dict[str, Any]) -> HttpResponse:
    response = render(request, "students/waiting.html", context)
    response["HX-Retarget"] = response["HX-Reselect"] = "#waiting"
    return response


def _waiting_for(own: OwnSet, shown: OwnAttempt) -> dict[str, Any]:
    has_grade = bool(shown.counts and own.revealed)
    return _waiting(own.name, shown.number, shown.handed_in_at, has_grade)


def _waiting(
    name: str, number: int, since: datetime | None, has_grade: bool = False
) -> dict[str, Any]:
    """The page asks quickly at first, and ever more slowly if the graders are busy."""
    age = (timezone.now() - since).total_seconds() if since else 60
    return {
        "poll_url": reverse("own-attempt", args=[name, number]),
        "poll_ms": round(1000 * min(max(age / 3, 0.08), 5)),
        "poll_grade": has_grade,
    }
