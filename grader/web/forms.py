"""What the pages read from a request."""

import functools
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from grader.course.scheduling import settled
from grader.errors import UserError
from grader.web.access import Request, View

ROWS = 50
KEPT = "kept"
M = TypeVar("M", bound=Model)


def by(request: Request) -> str:
    return request.user.email or request.user.name


def typed(request: Request, field: str) -> str:
    return request.POST.get(field, "").replace("\r\n", "\n").strip()


def edited(request: Request, fields: Iterable[str]) -> dict[str, str]:
    """Those that differ from what the page showed, which it sends along as `was_FIELD`."""
    now = {field: typed(request, field) for field in fields}
    was = {field: typed(request, f"was_{field}") for field in now if f"was_{field}" in request.POST}
    return {field: text for field, text in now.items() if text != was.get(field)}


def seen(request: Request) -> int | None:
    """How things stood when the page was made, if it says so."""
    return whole(typed(request, "seen")) if "seen" in request.POST else None


def points(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError("Give the points as a number, such as 1.5.") from None


def whole(text: str) -> int:
    """0 for what is no number, which no row and no step has."""
    return int(text) if text.isdecimal() and len(text) < 18 else 0


def time_in(request: Request, field: str) -> datetime | None:
    wall, choice = typed(request, field), typed(request, f"{field}_reading")
    return settled(request.course.policy, wall, choice) if wall else None


def chosen(request: Request, field: str, among: QuerySet[M]) -> M:
    return get_object_or_404(among, pk=whole(typed(request, field)))


def page_of(request: Request, rows: Sequence[Any] | QuerySet[Any]) -> Page[Any]:
    return Paginator(rows, ROWS).get_page(request.GET.get("page"))


def keeps_typing(view: View) -> View:
    """If the view refuses, the page that the form is on gets back what was typed, as `kept`."""

    @functools.wraps(view)
    def keeping(request: Request, **parts: Any) -> HttpResponseBase:
        try:
            response = view(request, **parts)
        except UserError:
            page = urlsplit(request.headers.get("Referer", "")).path
            request.session[KEPT] = page, request.POST.dict() | {"action": request.path}
            raise
        request.session.pop(KEPT, None)  # it may have been confirmed on a page of its own
        return response

    return keeping


def kept(request: Request) -> dict[str, str]:
    page, fields = request.session.pop(KEPT, ("", {}))
    return fields if page == request.path else {}
