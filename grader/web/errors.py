"""The pages for what went wrong. They need no course, as that may be what is broken."""

import logging
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from grader.errors import UserError
from grader.web.responses import parent

log = logging.getLogger(__name__)


def page(status: int, title: str, text: str) -> HttpResponse:
    html = render_to_string("error.html", {"title": title, "text": text})
    return HttpResponse(html, status=status)


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return page(404, "Nothing here", "This page does not exist, or is not one of yours.")


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return page(400, "That did not arrive whole", "Go back, and try it again.")


def wrong_method(request: HttpRequest) -> HttpResponse:
    """An address that only takes a form lies below a page, and opening it leads there."""
    if request.method in ("GET", "HEAD"):
        return redirect(parent(request))
    return page(405, "That cannot be done here", "Go back, reload the page and try again.")


def expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "Nothing was saved. Go back, reload the page and try again. Cookies must be on."
    return page(403, "The form has expired", advice)


def failed(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError | InterfaceError | OSError):
        advice = (
            "Try again soon, and tell the staff if it goes on. Work counts once it has a receipt."
        )
        return page(503, "The gradebook cannot be reached", advice)
    advice = "The fault is ours. Try again, and tell the course's staff if it goes on."
    return page(500, "Something went wrong", advice)


def misconfigured(request: HttpRequest, error: UserError) -> HttpResponse:
    """Only staff are told the cause, which may quote a set's files."""
    log.warning("%s", error)
    if getattr(request.user, "role", "student") != "student":
        return page(409, "This cannot be shown yet", str(error))
    return page(503, "The course is being edited", "Try again soon, or tell the course's staff.")
