"""What these pages read from a request."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

from grader.errors import UserError
from grader.web.access import Request

ROWS = 50


def by(request: Request) -> str:
    return request.user.email or request.user.name


def typed(request: Request, field: str) -> str:
    return request.POST.get(field, "").replace("\r\n", "\n").strip()


def points(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError("Give the points as a number, such as 1.5.") from None


def whole(text: str) -> int:
    """0 for what is no number, which no row and no step has."""
    return int(text) if text.isdecimal() and len(text) < 18 else 0


def page_of(request: Request, rows: Sequence[Any] | QuerySet[Any]) -> Page[Any]:
    return Paginator(rows, ROWS).get_page(request.GET.get("page"))
