"""Gives each request the course as it is now, and each response its safety headers."""

from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import render

from grader.course.decisions import Unconfirmed
from grader.course.folder import Course
from grader.errors import UserError
from grader.web import errors
from grader.web.access import Request
from grader.web.responses import back, referrer

#: Attributes may style, for bars and sanitised maths. Nothing inline may run.
POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src-attr 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class CourseMiddleware:
    def __init__(self, respond: Callable[[Request], HttpResponse]) -> None:
        self._respond = respond

    def __call__(self, request: Request) -> HttpResponse:
        request.course = Course(settings.COURSE_ROOT)  # type: ignore[misc]
        try:
            request.course.policy  # noqa: B018
            response = self._respond(request)
        except UserError as error:
            response = errors.misconfigured(request, error)
        if isinstance(response, HttpResponseNotAllowed):
            response = errors.wrong_method(request)
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    def process_exception(self, request: Request, error: Exception) -> HttpResponse | None:
        """A refused action is explained on the page from which it was asked for."""
        if not isinstance(error, UserError):
            return None
        if request.method in ("GET", "HEAD"):
            return errors.misconfigured(request, error)
        if isinstance(error, Unconfirmed):
            return render(request, "confirm.html", {"question": error, "back": referrer(request)})
        messages.error(request, str(error))
        return back(request)
