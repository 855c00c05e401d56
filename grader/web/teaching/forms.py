"""What the instructors' forms share."""

import functools
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.db.models import Model, QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from grader.course.scheduling import settled
from grader.errors import UserError
from grader.web.access import Request, View

TYPED = "typed"
M = TypeVar("M", bound=Model)


def by(request: Request) -> str:
    return request.user.email or request.user.name


def keeps_typing(view: View) -> View:
    """If the view refuses, the page that the form is on gets what was `typed`."""

    @functools.wraps(view)
    def keeping(request: Request, **parts: Any) -> HttpResponseBase:
        try:
            return view(request, **parts)
        except UserError:
            page = urlsplit(request.headers.get("Referer", "")).path
            request.session[TYPED] = page, request.POST.dict() | {"action": request.path}
            raise

    return keeping


def typed(request: Request) -> dict[str, str]:
    page, fields = request.session.pop(TYPED, ("", {}))
    return fields if page == request.path else {}


def time_in(request: Request, key: str) -> datetime | None:
    wall, choice = request.POST.get(key, "").strip(), request.POST.get(f"{key}_reading", "")
    return settled(request.course.policy, wall, choice) if wall else None


def chosen(request: Request, key: str, among: QuerySet[M]) -> M:
    number = request.POST.get(key, "")
    if not number.isdecimal() or len(number) > 18:
        raise Http404
    return get_object_or_404(among, pk=int(number))
