"""Gives each request the course as it is now, and each response its safety headers."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpResponse, HttpResponseNotAllowed
from django.utils import timezone

from grader.course.folder import Course
from grader.errors import UserError
from grader.web import errors
from grader.web.request import Request

#: Attributes may style, for bars and sanitised maths. Nothing inline may run.
POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src-attr 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class CourseMiddleware:
    """It comes early, to note a request's arrival before its session or its files are read."""

    def __init__(self, respond: Callable[[Request], HttpResponse]) -> None:
        self._respond = respond

    def __call__(self, request: Request) -> HttpResponse:
        request.arrival = timezone.now()
        request.course = Course(settings.COURSE_ROOT)  # type: ignore[misc]
        response = self._respond(request)
        if isinstance(response, HttpResponseNotAllowed):
            response = errors.wrong_method(request)
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    def process_view(self, request: Request, *_: object) -> HttpResponse | None:
        try:
            request.course.policy  # noqa: B018
        except UserError as error:
            return errors.misconfigured(request, error)
        return None

    def process_exception(self, request: Request, error: Exception) -> HttpResponse | None:
        return errors.misconfigured(request, error) if isinstance(error, UserError) else None
