"""A form is always answered by a redirect, so that reloading never sends it again.

If its answer is a page of its own, that page waits here. It can hold a token or an invitation,
so it is kept in memory and never in the gradebook.
"""

import secrets

from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse

PARAMETER = "shown"
MINUTES = 10
#: By session: the latest such page, and the value of PARAMETER that asks for it.
_pages = LocMemCache("outcomes", {"TIMEOUT": MINUTES * 60, "OPTIONS": {"MAX_ENTRIES": 5_000}})


def by_redirect(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    """The answer to a POST. An earlier page is forgotten, as it may be untrue by now."""
    _pages.delete(request.session.session_key)
    is_page = response.status_code == 200 and "HX-Request" not in request.headers
    if not (is_page and isinstance(response, HttpResponse)):
        return response
    if isinstance(response, SimpleTemplateResponse):
        response.render()
    key = secrets.token_hex(8)
    _pages.set(request.session.session_key, (key, response))
    return redirect(_address(request, key))


def waiting_page(request: HttpRequest) -> HttpResponse:
    """Once it is gone, the same address without it."""
    key, response = _pages.get(request.session.session_key, (None, None))
    return response if key == request.GET[PARAMETER] else redirect(_address(request, None))


def _address(request: HttpRequest, key: str | None) -> str:
    query = request.GET.copy()
    query.setlist(PARAMETER, [key] if key else [])
    path = request.get_full_path().partition("?")[0]
    return f"{path}?{query.urlencode()}".removesuffix("?")
