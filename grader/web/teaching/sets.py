"""A set's life, from its verification to its grades in the LMS."""

from collections import Counter
from functools import partial

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from grader.course import exports, lifecycle, scheduling, statistics
from grader.course.decisions import Staff
from grader.course.gradebook import Gradebook, unmatched
from grader.course.models import Chore, Release, Submission
from grader.errors import UserError
from grader.web.access import Request, for_instructors, for_staff
from grader.web.forms import by, edited, keeps_typing, kept, page_of, time_in, typed
from grader.web.responses import download

CHORES = Chore.Kind.VERIFY.value, Chore.Kind.RELEASE.value, Chore.Kind.REGRADE.value


@for_instructors
def manage(request: Request, name: str) -> HttpResponse:
    book, assignment = Gradebook(request.course, name), request.course.assignment(name)
    work, version = Submission.objects.filter(problem_set=name), assignment.fingerprint
    graded = work.exclude(run=None)
    shown = {
        "name": name,
        "row": book.sets.get(name),
        "version": version,
        "now": timezone.now(),
        "chores": {kind: lifecycle.latest(kind, name) for kind in CHORES},
        "release": Release.objects.filter(pk=name).values("at", "fingerprint").first(),
        "edited_since": partial(lifecycle.edited_since, assignment),
        "graded": graded.count(),
        "outdated": graded.exclude(run__fingerprint=version).count(),
        "proposed": work.filter(proposed__fingerprint=version).count(),
        "unmatched": unmatched().filter(problem_set=name).count(),
        "states": Counter(book.standing(student, name).state for student in book.enrolled),
        "last_window": Staff(book, name, by(request)).last_window(),
        "typed": kept(request),
        "readings": scheduling.readings,
    }
    return render(request, "teaching/manage.html", shown)


@for_instructors
@require_POST
def start(request: Request, name: str) -> HttpResponse:
    if (kind := request.POST.get("kind", "")) not in CHORES:
        raise Http404
    lifecycle.ask_for(kind, name, by(request))
    return redirect(reverse("manage", args=[name], fragment=kind))


@for_instructors
@require_POST
@keeps_typing
def schedule(request: Request, name: str) -> HttpResponse:
    texts = edited(request, ["release", "release_reading", "due", "due_reading", "canvas"])
    edits = {
        key: texts[key] if key == "canvas" else time_in(request, key)
        for key in scheduling.LABELS
        if key in texts or (f"{key}_reading" in texts and typed(request, f"{key}_reading"))
    }
    is_new = scheduling.reschedule(
        request.course, name, edits, by(request), typed(request, "agreed")
    )
    messages.success(request, "The schedule is saved." if is_new else "Nothing has changed.")
    return redirect("manage", name)


@for_instructors
def regrade(request: Request, name: str) -> HttpResponse:
    try:
        proposal = lifecycle.preview(request.course, name)
    except UserError as error:
        messages.error(request, str(error))
        return redirect("manage", name)
    page = page_of(request, proposal.changes)
    shown = {"name": name, "proposal": proposal, "page": page}
    return render(request, "teaching/regrade.html", shown)


@for_instructors
@require_POST
def apply(request: Request, name: str) -> HttpResponse:
    seen = request.POST.get("seen", "")
    changes = lifecycle.regrade(request.course, name, by(request), seen)
    gain, lose = sum(one.gain > 0 for one in changes), sum(one.gain < 0 for one in changes)
    messages.success(request, f"The regrade is applied: {gain} gained and {lose} lost.")
    return redirect("manage", name)


@for_instructors
@require_POST
def publish(request: Request, name: str) -> HttpResponse:
    staff, close = (
        Staff(Gradebook(request.course, name), name, by(request)),
        request.POST.get("close"),
    )
    if staff.last_window() and not close:
        raise UserError("Late days or extensions are still running. Wait, or agree to close them.")
    staff.publish(bool(close))
    messages.success(request, "The set is published. Students can see their grades.")
    return redirect("manage", name)


@for_instructors
def export(request: Request, name: str) -> HttpResponseBase:
    if (lms := request.GET.get("lms", "canvas")) not in exports.LMS:
        raise Http404
    book, made = Gradebook(request.course, name), None
    row = book.sets.get(name)
    if row and row.published_at and (row.worksheet or lms != "moodle"):
        made = exports.LMS[lms](book, name)
    if (file := request.GET.get("file")) is not None:
        if not made or file not in made.files:
            raise Http404
        return download(file, made.files[file])
    shown = {"name": name, "row": row, "lms": lms, "export": made}
    return render(request, "teaching/export.html", shown)


@for_staff
def tutorial(request: Request, name: str) -> HttpResponse:
    overview = statistics.overview(Gradebook(request.course, name), name)
    return render(request, "teaching/tutorial.html", {"name": name, "overview": overview})
