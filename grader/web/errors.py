"""The pages for what went wrong. They need no course, as that may be what is broken."""

import logging
import sys

from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import is_valid_path

from grader.errors import UserError
from grader.web import drafts
from grader.web.responses import is_from_our_page, parent

log = logging.getLogger(__name__)
API_ERRORS = {400: "malformed", 404: "not_found", 405: "method", 500: "failed"}


def page(request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
    """A program that uses the API gets it as JSON."""
    if f"{request.path}/".startswith("/api/"):
        code = API_ERRORS.get(status, "unavailable")
        return JsonResponse({"error": code, "message": text}, status=status)
    html = render_to_string("error.html", {"title": title, "text": text})
    return HttpResponse(html, status=status)


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    text = "This address does not exist, or is not one of yours."
    if request.path.endswith("/") and is_valid_path(request.path_info.rstrip("/")):
        text += " Leave out the / at its end."
    return page(request, 404, "Nothing here", text)


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return page(request, 400, "That did not arrive whole", "Go back, and try it again.")


def wrong_method(request: HttpRequest) -> HttpResponse:
    """An address that only takes a form lies below a page, and opening it leads there."""
    if request.method in ("GET", "HEAD"):
        return redirect(parent(request))
    return page(request, 405, "That cannot be done here", "Go back, reload the page and try again.")


def expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    """As when its sender has signed out and in again in another tab."""
    form_page = getattr(request.resolver_match and request.resolver_match.func, "form_page", None)
    if form_page and is_from_our_page(request) and "HX-Request" not in request.headers:
        drafts.keep_unsent(request, form_page(request))
        messages.warning(request, "The form had expired, so that was not saved.")
        return redirect(form_page(request))
    advice = "Nothing was saved. Go back, reload the page and try again. Cookies must be on."
    return page(request, 403, "The form has expired", advice)


def failed(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError | InterfaceError | OSError):
        advice = (
            "Try again soon, and tell the staff if it goes on. Work counts once it has a receipt."
        )
        return page(request, 503, "The gradebook cannot be reached", advice)
    advice = "The fault is ours. Try again, and tell the course's staff if it goes on."
    return page(request, 500, "Something went wrong", advice)


def misconfigured(request: HttpRequest, error: UserError) -> HttpResponse:
    """Only staff are told the cause, which may quote a set's files."""
    log.warning("%s", error)
    if getattr(request.user, "role", "student") != "student":
        return page(request, 409, "This cannot be shown yet", str(error))
    return page(
        request, 503, "The course is being edited", "Try again soon, or tell the course's staff."
    )
