"""Marking written answers, one question at a time."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from grader.course import answers, rubrics, shares
from grader.course.answers import Answer
from grader.course.decisions import Conflict, Staff
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.models import Share, Submission
from grader.course.shares import Marker, Progress
from grader.errors import UserError
from grader.web.access import Request, for_staff
from grader.web.marking.forms import by, points, typed, whole


@for_staff
def questions(request: Request, name: str) -> HttpResponse:
    book = Gradebook(request.course, name)
    given, shared = answers.by_question(book, name), shares.of_set(name)
    context = {
        "name": name,
        "questions": [
            (exercise, Progress.of(pile), Progress.of(shares.pile(pile, shared, request.user)))
            for exercise, pile in given.items()
        ],
        "shares": [(share, shares.progress(share, given)) for share in shared],
        "markers": shares.markers(),
        "groups": shares.groups(book),
    }
    return render(request, "marking/questions.html", context)


@for_staff
@require_POST
def share_out(request: Request, name: str) -> HttpResponse:
    if "remove" in request.POST:
        Share.objects.filter(problem_set=name, pk=whole(typed(request, "remove"))).delete()
    else:
        chosen = [typed(request, field) for field in ("marker", "exercise", "group")]
        shares.share_out(Gradebook(request.course, name), name, *chosen)
    return redirect("marking", name)


@for_staff
def next_answer(request: Request, name: str, exercise: str) -> HttpResponse:
    """`after` and `before` name the answer that the marker comes from."""
    _, pile = _piles(request, name, exercise)
    marker, query = Marker(request.course.root, request.user, pile), request.GET
    after = whole(query.get("after", "")) or None
    if before := whole(query.get("before", "")):
        found = marker.previous(before, by(request))
    else:
        found = marker.next(after) if "browse" in query else marker.next_unmarked(after)
    if found:
        return redirect(_address(request, "mark_answer", name, exercise, found.attempt))
    is_done = pile and not Progress.of(pile).left and not before and "browse" not in query
    said = (
        f"Your answers to `{exercise}` are all marked." if is_done else "There is no other answer."
    )
    messages.success(request, said)
    return redirect("marking", name)


@for_staff
def answer(request: Request, name: str, exercise: str, number: int) -> HttpResponse:
    work = get_object_or_404(Submission.objects.exclude(team=None), pk=number, problem_set=name)
    is_conflict = False
    if request.method == "POST":
        book = Gradebook(request.course, name, work.team_id)
        try:
            if "step" in request.POST:
                _change_step(request, name, exercise)
            elif _find(answers.to(book, name, exercise), number):
                _mark(request, Staff(book, name, by(request)), exercise, number)
                return redirect(_address(request, "next_answer", name, exercise, after=number))
        except UserError as error:
            messages.error(request, str(error))
            is_conflict = isinstance(error, Conflict) and "step" not in request.POST
        request.course = Course(request.course.root)
    given, pile = _piles(request, name, exercise)
    if not (shown := _find(given, number)):
        return render(request, "marking/gone.html", {"name": name, "exercise": exercise})
    marker = Marker(request.course.root, request.user, pile)
    marker.open(shown)
    settings = request.course.assignment(name).exercises[exercise]
    context = {
        "name": name,
        "answer": shown,
        "settings": settings,
        "version": rubrics.version(settings.rubric),
        "progress": Progress.of(pile),
        "comments": answers.comments(name, exercise),
        "is_open_elsewhere": marker.is_open_elsewhere(shown),
        "is_conflict": is_conflict,
        "given": shown.given,
        "comment": shown.mark.reason if shown.mark else "",
        "seen": shown.seen,
    }
    if "seen" in request.POST:
        context |= {"given": _given(request), "comment": typed(request, "comment")}
        # Only one who has been shown a colleague's mark can replace it.
        context["seen"] = shown.seen if is_conflict else whole(typed(request, "seen"))
    return render(request, "marking/answer.html", context)


def _mark(request: Request, staff: Staff, exercise: str, number: int) -> None:
    if typed(request, "version") != rubrics.version(staff.rubric(exercise)):
        raise UserError("The rubric has changed meanwhile. Check your steps, and save again.")
    seen = whole(typed(request, "seen"))
    staff.mark(number, exercise, _given(request), typed(request, "comment"), seen)


def _change_step(request: Request, name: str, exercise: str) -> None:
    number, seen = whole(typed(request, "step")), typed(request, "version")
    step = typed(request, "text"), points(typed(request, "points"))
    rubrics.change_step(request.course, name, exercise, number, step, seen, by(request))
    messages.success(request, f"Step {number} is changed, for every answer.")


def _given(request: Request) -> list[int]:
    return [whole(step) for step in request.POST.getlist("given")]


def _piles(request: Request, name: str, exercise: str) -> tuple[list[Answer], list[Answer]]:
    """All answers to the question, and those that this marker is going through."""
    if exercise not in request.course.assignment(name).written:
        raise Http404
    given = answers.to(Gradebook(request.course, name), name, exercise)
    if "all" in request.GET:
        return given, given
    return given, shares.pile(given, shares.of_set(name), request.user)


def _find(given: list[Answer], number: int) -> Answer | None:
    return next((one for one in given if one.attempt == number), None)


def _address(request: Request, view: str, *parts: object, **query: int) -> str:
    return reverse(view, args=parts, query=query | ({"all": 1} if "all" in request.GET else {}))
