"""What the pages and the API both do: find a set, and take an upload."""

from typing import Any, TypeVar

from django.core.signals import request_started
from django.dispatch import receiver
from django.http import Http404
from django.utils import timezone

from grader.course import uploads
from grader.course.own_work import OwnSet, own_sets
from grader.web.access import Request
from grader.web.forms import typed, whole

ARRIVAL = "grader.arrival"
T = TypeVar("T")


@receiver(request_started)
def _note_arrival(environ: dict[str, Any], **_: object) -> None:
    """Before any middleware reads the course, the session or the files."""
    environ.setdefault(ARRIVAL, timezone.now())


def receive(request: Request, name: str) -> int:
    # A process's first request starts before this module is loaded.
    arrival = request.META.get(ARRIVAL) or timezone.now()
    return uploads.accept(
        request.course,
        request.student,
        name,
        request.FILES.getlist("files"),
        arrival,
        late_days=whole(typed(request, "late_days")),
        is_practice="practice" in request.POST,
    )


def own_set(request: Request, name: str) -> OwnSet:
    return found(own_sets(request.course, request.student).get(name))


def found(thing: T | None) -> T:
    if thing is None:
        raise Http404
    return thing
