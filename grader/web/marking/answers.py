"""Marking written answers, one question at a time."""

from dataclasses import asdict

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from grader.course import answers, marking_aids, rubrics, shares
from grader.course.answers import Answer
from grader.course.decisions import Conflict, Staff, Unconfirmed
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.models import Person, Share, Submission
from grader.course.shares import Marker, Progress
from grader.errors import UserError
from grader.report.notebook import Renderer
from grader.web.access import Request, for_staff
from grader.web.forms import by, points, typed, whole
from grader.web.responses import INERT

#: In the session: the set, question and attempt that the marker last saved, and its points.
LAST = "last_mark"


@for_staff
def questions(request: Request, name: str) -> HttpResponse:
    book = Gradebook(request.course, name)
    given, shared = answers.by_question(book, name), shares.of_set(name)
    is_published = name in book.sets and book.sets[name].published_at
    context = {
        "name": name,
        "questions": [
            (exercise, Progress.of(pile), Progress.of(shares.pile(pile, shared, request.user)))
            for exercise, pile in given.items()
        ],
        "shares": [(share, shares.progress(share, given)) for share in shared],
        "markers": shares.markers(),
        "groups": shares.groups(book),
        "open_until": None if is_published else Staff(book, name, by(request)).last_window(),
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
    pile, query = _answers(request, name, exercise), request.GET
    if "all" not in query:
        pile = shares.pile(pile, shares.of_set(name), request.user)
    marker, progress = Marker(request.course.root, request.user, pile), Progress.of(pile)
    after = whole(query.get("after", "")) or None
    if before := whole(query.get("before", "")):
        found = marker.previous(before, by(request))
    else:
        found = marker.next(after) if "browse" in query else marker.next_unmarked(after)
    if found:  # the progress goes along, so that the page need read only one team's work
        parts = name, exercise, found.attempt
        return redirect(_address(request, "mark_answer", *parts, **asdict(progress)))
    if pile and not progress.left:
        messages.success(request, f"Your answers to `{exercise}` are all marked.")
    else:
        messages.success(request, "There is no other answer for you to go to.")
    return redirect("marking", name)


@for_staff
def answer(request: Request, name: str, exercise: str, number: int) -> HttpResponse:
    work = get_object_or_404(Submission.objects.exclude(team=None), pk=number, problem_set=name)
    is_conflict = False
    if request.method == "POST":
        try:
            if "step" in request.POST:
                _change_step(request, name, exercise)
            elif _answer_in(request, work, exercise):
                request.session[LAST] = name, exercise, number, _mark(request, work, exercise)
                return redirect(_address(request, "next_answer", name, exercise, after=number))
        except Unconfirmed:
            raise
        except UserError as error:
            messages.error(request, str(error))
            is_conflict = isinstance(error, Conflict) and "step" not in request.POST
        request.course = Course(request.course.root)
    if not (shown := _answer_in(request, work, exercise)):
        return render(request, "marking/gone.html", {"name": name, "exercise": exercise})
    marker = Marker(request.course.root, request.user, [shown])
    marker.open(shown)
    settings = request.course.assignment(name).exercises[exercise]
    earlier = None if shown.mark else shown.earlier_mark(request.course)
    same_as, given, comment = earlier or (
        None,
        shown.given,
        shown.mark.reason if shown.mark else "",
    )
    last = request.session.get(LAST)
    context = {
        "name": name,
        "answer": shown,
        "settings": settings,
        "version": rubrics.version(settings.rubric),
        "progress": Progress(*(whole(request.GET.get(key, "")) for key in ("marked", "total"))),
        "comments": answers.comments(name, exercise),
        "is_open_elsewhere": marker.is_open_elsewhere(shown),
        "is_conflict": is_conflict,
        "can_be_replaced": not shown.standing.history.window.objection(
            request.course.policy, timezone.now()
        ),
        "may_change": rubrics.may_change(request.user, name),
        "last": last[2:] if last and last[:2] == [name, exercise] and last[2] != number else None,
        "same_as": same_as,
        "given": given,
        "comment": comment,
        "seen": shown.seen,
    }
    if "seen" in request.POST:
        context |= {"given": _given(request), "comment": typed(request, "comment")}
        # Only one who has been shown a colleague's mark can replace it.
        context["seen"] = shown.seen if is_conflict else whole(typed(request, "seen"))
    return render(request, "marking/answer.html", context)


@for_staff
def question(request: Request, name: str, exercise: str) -> HttpResponse:
    return _cells(request, marking_aids.question(request.course.assignment(name), exercise))


@for_staff
def code(request: Request, number: int) -> HttpResponse:
    work = get_object_or_404(Submission.objects.exclude(run=None).exclude(team=None), pk=number)
    return _cells(request, marking_aids.code(number, Person.objects.filter(team=work.team_id)))


def _cells(request: Request, cells: marking_aids.Shown) -> HttpResponse:
    response = render(request, "marking/cells.html", {"cells": cells, "show": Renderer()})
    response["Content-Security-Policy"] = INERT
    return response


def _mark(request: Request, work: Submission, exercise: str) -> float:
    """Gives the points of its steps."""
    name = work.problem_set_id
    staff = Staff(Gradebook(request.course, name, work.team_id), name, by(request))
    if typed(request, "version") != rubrics.version(staff.rubric(exercise)):
        raise UserError("The rubric has changed meanwhile. Check your steps, and save again.")
    seen = whole(typed(request, "seen"))
    staff.mark(work.id, exercise, _given(request), typed(request, "comment"), seen)
    steps = enumerate(staff.rubric(exercise).values(), 1)
    return sum(worth for step, worth in steps if step in _given(request))


def _change_step(request: Request, name: str, exercise: str) -> None:
    if not rubrics.may_change(request.user, name):
        raise UserError("The set is published, so only an instructor can change its rubric.")
    number, seen = whole(typed(request, "step")), typed(request, "version")
    step = typed(request, "text"), points(typed(request, "points"))
    rubrics.change_step(
        request.course, name, exercise, number, step, seen, by(request), typed(request, "agreed")
    )
    messages.success(request, f"Step {number} is changed, for every answer.")


def _given(request: Request) -> list[int]:
    return [whole(step) for step in request.POST.getlist("given")]


def _answers(request: Request, name: str, exercise: str, team: int | None = None) -> list[Answer]:
    if exercise not in request.course.assignment(name).written:
        raise Http404
    return answers.to(Gradebook(request.course, name, team), name, exercise)


def _answer_in(request: Request, work: Submission, exercise: str) -> Answer | None:
    theirs = _answers(request, work.problem_set_id, exercise, work.team_id)
    return next((one for one in theirs if one.attempt == work.id), None)


def _address(request: Request, view: str, *parts: object, **query: int) -> str:
    return reverse(view, args=parts, query=query | ({"all": 1} if "all" in request.GET else {}))
