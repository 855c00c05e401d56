"""The course's sets, and one set's submissions, review queue and similar pairs."""

from collections import Counter, defaultdict

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from grader.course import backlog, importing, lifecycle
from grader.course.gradebook import Gradebook, unmatched, withdrawals
from grader.course.models import Chore, Submission
from grader.course.working import plural
from grader.errors import UserError
from grader.lms.times import read_times
from grader.web.access import Request, for_staff
from grader.web.forms import ROWS, by, page_of, whole
from grader.web.responses import inert_page

#: Of the problems with a download, and of the hand-ins that are named for each.
MOST_LISTED = 10


@for_staff
def all_sets(request: Request) -> HttpResponse:
    return render(request, "marking/sets.html", {"sets": backlog.backlogs(request.course)})


@for_staff
def one_set(request: Request, name: str) -> HttpResponse:
    book = Gradebook(request.course, name)
    rows = [(student, book.standing(student, name)) for student in book.enrolled]
    untimed = {student.id for student, standing in rows if backlog.is_untimed(standing)}
    words, state = request.GET.get("q", "").casefold().split(), request.GET.get("state", "")
    found = [
        (student, standing)
        for student, standing in rows
        if state in ("", standing.state) or (state == "untimed" and student.id in untimed)
        if all(word in f"{student} {student.email} {student.groups}".casefold() for word in words)
    ]
    lost = unmatched().filter(problem_set=name).order_by("id")
    withdrawn = withdrawals().filter(problem_set=name, submission__team=None).order_by("-id")
    context = {
        "name": name,
        "students": book.enrolled,
        "page": page_of(request, found),
        "shown": backlog.shown,
        "states": Counter(standing.state for _, standing in rows),
        "untimed": len(untimed),
        "is_stale": any(standing.is_stale for _, standing in rows),
        "unmatched": list(lost.values_list("id", "label")[:ROWS]),
        "unmatched_count": lost.count(),
        "withdrawn": list(
            withdrawn.values_list("submission", "submission__label", "reason")[:ROWS]
        ),
        "imports": importing.imports(name)[:MOST_LISTED],
    }
    return render(request, "marking/set.html", context | _progress(name))


@for_staff
def grading(request: Request, name: str) -> HttpResponse:
    context = {"name": name, "is_watching": True}
    return render(request, "marking/grading.html", context | _progress(name))


def _progress(name: str) -> dict[str, int]:
    work = Submission.objects.filter(problem_set=name)
    return {"recorded": work.count(), "ungraded": work.filter(run=None).count()}


@for_staff
@require_POST
def take_download(request: Request, name: str) -> HttpResponse:
    course, table = request.course, request.FILES.get("times")
    if not (file := request.FILES.get("download")):
        raise UserError("Choose the zip that you downloaded from Moodle or Canvas.")
    times = read_times(str(table.name), table.read(), course.policy.zone) if table else None
    recorded = importing.take_download(course, name, str(file.name), file, times, by(request))
    new = sum(one.is_new for one in recorded)
    known = f" {len(recorded) - new} had come before." * (new < len(recorded))
    messages.success(request, f"Recorded {plural(new, 'new submission')}.{known}")
    problems = defaultdict(list)
    for one in recorded:
        problems[one.problem].append(one.label)
    problems.pop("", None)
    lines = [f"{_some(labels, ', ')}: {problem}" for problem, labels in problems.items()]
    if lines:
        messages.warning(request, _some(lines, "\n"))
    return redirect("staff_set", name)


def _some(texts: list[str], joint: str) -> str:
    more = len(texts) - MOST_LISTED
    return joint.join(texts[:MOST_LISTED] + [f"and {more} more"] * (more > 0))


@for_staff
def review(request: Request, name: str) -> HttpResponse:
    cases = backlog.queue(Gradebook(request.course, name), name)
    return render(request, "marking/review.html", {"name": name, "page": page_of(request, cases)})


@for_staff
def next_case(request: Request, name: str) -> HttpResponse:
    after = whole(request.GET.get("after", ""))
    waiting = [case.attempt for case in backlog.queue(Gradebook(request.course, name), name)]
    if not (others := [attempt for attempt in waiting if attempt != after]):
        return redirect("review_queue", name)
    following = next((attempt for attempt in others if attempt > after), others[0])
    return redirect(reverse("staff_submission", args=[following], query={"queue": 1}))


@for_staff
def similar(request: Request, name: str) -> HttpResponse:
    chore = lifecycle.latest(Chore.Kind.SIMILAR, name)
    return render(request, "marking/similar.html", {"name": name, "chore": chore})


@for_staff
@require_POST
def compare(request: Request, name: str) -> HttpResponse:
    if not Submission.objects.filter(problem_set=name).exclude(run=None).exists():
        raise UserError("Nothing has been graded yet, so there is nothing to compare.")
    lifecycle.ask_for(Chore.Kind.SIMILAR, name, by(request))
    return redirect("similar", name)


@for_staff
def pairs(request: Request, name: str) -> HttpResponse:
    done = Chore.objects.filter(kind=Chore.Kind.SIMILAR, problem_set=name, error="")
    if not (chore := done.exclude(done_at=None).order_by("id").last()):
        raise Http404
    return inert_page(bytes(chore.page))
