"""Kinds of response that several areas give."""

import tempfile
from collections.abc import Callable
from typing import IO

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

#: For a page that holds students' content, even if it is opened by itself.
INERT = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'self'; sandbox"
)


def go_to(request: HttpRequest, address: str) -> HttpResponse:
    """A redirect that htmx follows with the whole page."""
    if request.headers.get("HX-Request"):
        return HttpResponse(headers={"HX-Redirect": address})
    return redirect(address)


def referrer(request: HttpRequest) -> str:
    address = request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, {request.get_host()}) else "/"


def back(request: HttpRequest) -> HttpResponse:
    return go_to(request, referrer(request))


def inert_page(html: bytes) -> HttpResponse:
    return HttpResponse(html, headers={"Content-Security-Policy": INERT})


def download(name: str, content: bytes | Callable[[IO[bytes]], object]) -> FileResponse:
    """Never shown in the browser. `content` may be a function that writes it."""
    file = tempfile.SpooledTemporaryFile(8 << 20)  # noqa: SIM115 (the response closes it)
    content(file) if callable(content) else file.write(content)
    file.seek(0)
    response = FileResponse(
        file, as_attachment=True, filename=name, content_type="application/octet-stream"
    )
    response["Content-Security-Policy"] = INERT
    return response
