"""Marking written answers, one question at a time."""

from django.contrib import messages
from django.shortcuts import get_object_or_404, redirect, render

from grader.course.folder import Course
from grader.course.grades.decisions import Staff
from grader.course.grades.gradebook import Gradebook
from grader.course.marking import answers, rubrics, shares
from grader.course.marking.answers import Answer
from grader.course.marking.shares import Marker, Progress, progress
from grader.course.models import Share, Submission
from grader.errors import UserError
from grader.report.notebook import Renderer
from grader.web.request import Request, whole
from grader.web.responses import done, found, inert, url
from grader.web.routing import SET, Done, Shown, staff

QUESTION = f"{SET}/marking/<exercise>"
#: In the session: the set, question and attempt that the marker last saved, and its points.
LAST = "last_mark"


@staff.page(f"{SET}/marking", "marking/questions.html")
def marking(request: Request, name: str) -> Shown:
    book = Gradebook(request.course, name)
    given, shared = answers.by_question(book, name), shares.of_set(name)
    every = [answer for pile in given.values() for answer in pile]
    return {
        "questions": [
            (exercise, progress(pile), progress(shares.pile(pile, shared, request.user)))
            for exercise, pile in given.items()
        ],
        "shares": [(share, progress(shares.covered(every, [share]))) for share in shared],
        "markers": shares.markers(),
        "groups": shares.groups(book),
        "open_until": book.last_window(name),
    }


@staff.action(f"{SET}/shares")
def share_out(request: Request, name: str) -> Done:
    if "remove" in request.form:
        Share.objects.filter(problem_set=name, pk=request.form.whole("remove")).delete()
    else:
        chosen = map(request.form.text, ["marker", "exercise", "group"])
        shares.share_out(Gradebook(request.course, name), name, *chosen)
    return redirect("marking", name)


@staff.page(QUESTION)
def next_answer(request: Request, name: str, exercise: str) -> Shown:
    """`after` and `before` name the answer that the marker comes from."""
    pile, query = _answers(Gradebook(request.course, name), name, exercise), request.GET
    if "all" not in query:
        pile = shares.pile(pile, shares.of_set(name), request.user)
    marker, so_far = Marker(request.course.root, request.user, exercise), progress(pile)
    ahead = shares.round_from(whole(query.get("before") or query.get("after", "")), pile)
    if "before" in query:
        number = marker.previous(ahead, request.by)
    else:
        number = ahead[0].attempt if ahead and "browse" in query else marker.next_unmarked(ahead)
    if number:  # the progress goes along, so that the page need read only one team's work
        along = _scope(request) | so_far._asdict()
        return redirect(url("mark_answer", name, exercise, number, **along))
    if pile and not so_far.left:
        return done(request, f"Your answers to `{exercise}` are all marked.", url("marking", name))
    return done(request, "There is no other answer for you to go to.", url("marking", name))


@staff.page(f"{QUESTION}/<int:number>", "marking/answer.html")
def mark_answer(request: Request, name: str, exercise: str, number: int) -> Shown:
    work = get_object_or_404(Submission.objects.exclude(team=None), pk=number, problem_set=name)
    if is_step := "step" in request.POST:
        _change_step(request, name, exercise)
    book, form = Gradebook(request.course, name, work.team_id), request.form
    answer = next((one for one in _answers(book, name, exercise) if one.attempt == number), None)
    if not answer:
        return render(request, "marking/gone.html", {"name": name, "exercise": exercise})
    given, comment = [whole(step) for step in form.getlist("given")], form.text("comment")
    if request.method == "POST" and not is_step:
        marking = Staff(book, name, request.by, form.whole("seen"))
        points = answer.save(marking, given, comment, form.text("version"))
        request.session[LAST] = name, exercise, number, points
        return redirect(url("next_answer", name, exercise, after=number, **_scope(request)))
    earlier = None if answer.mark else answer.earlier_mark(request.course)
    if "seen" not in form:
        saved = answer.given, answer.mark.reason if answer.mark else ""
        given, comment = earlier[1:] if earlier else saved
    marker, last = Marker(request.course.root, request.user, exercise), request.session.get(LAST)
    marker.open(number)
    return {
        "answer": answer,
        "settings": request.course.assignment(name).exercises[exercise],
        "scope": _scope(request),
        "progress": Progress(*(whole(request.GET.get(key, "")) for key in Progress._fields)),
        "comments": answers.comments(name, exercise),
        "is_open_elsewhere": number in marker.open_elsewhere(),
        "may_change": not rubrics.obstacle(request.user, name),
        "last": last[2:] if last and last[:2] == [name, exercise] and last[2] != number else None,
        "same_as": earlier,
        "given": given,
        "comment": comment,
        "seen": form.seen_or(answer.seen),
    }


@staff.page(f"{QUESTION}/question")
def mark_question(request: Request, name: str, exercise: str) -> Shown:
    return _cells(request, answers.question(request.course.assignment(name), exercise))


@staff.page("staff/submissions/<int:submission>/code")
def mark_code(request: Request, submission: Submission) -> Shown:
    return _cells(request, answers.code(submission))


def _cells(request: Request, cells: answers.Cells) -> Shown:
    return inert(render(request, "marking/cells.html", {"cells": cells, "show": Renderer()}))


def _change_step(request: Request, name: str, exercise: str) -> None:
    if reason := rubrics.obstacle(request.user, name):
        raise UserError(reason)
    form, root = request.form, request.course.root
    change = form.whole("step"), (form.text("text"), form.points()), form.text("version")
    rubrics.change_step(root, name, exercise, *change, request.by, form.text("agreed"))
    messages.success(request, f"Step {change[0]} is changed, for every answer.")
    request.course = Course(root)


def _answers(book: Gradebook, name: str, exercise: str) -> list[Answer]:
    found(book.scheme(name).rubrics.get(exercise))
    return answers.to(book, name, exercise)


def _scope(request: Request) -> dict[str, int]:
    return {"all": 1} if "all" in request.GET else {}
