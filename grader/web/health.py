"""For a monitor: whether work can go on, and how much waits. It names nobody and no set."""

from typing import Any

from django import db
from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from grader.course.models import Submission
from grader.service import queue
from grader.service.dispatcher import Dispatcher
from grader.web.routing import public


@public("health")
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    dispatcher: Dispatcher | None = getattr(settings, "DISPATCHER", None)
    facts: dict[str, Any] = {}
    try:
        facts["queue"] = queue.depths()
        if not dispatcher or not dispatcher.is_alive():
            status = "the dispatcher is not running"
        else:
            held = Submission.objects.filter(run=None, problem_set__in=dispatcher.versions.broken)
            facts["held_by_broken_sets"] = held.count()
            facts |= {"workers": dispatcher.pool.width, "running": len(dispatcher.running)}
            status = "ok" if dispatcher.pool.width else "there are no workers"
            status = "results cannot be stored" if dispatcher.trouble else status
    except db.Error:
        status = "the gradebook cannot be read"
    return JsonResponse({"status": status, **facts}, status=200 if status == "ok" else 503)
