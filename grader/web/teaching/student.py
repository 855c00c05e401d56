"""One student: the working of their grades, and what an instructor decides about them."""

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from grader.course import decisions, enrolling, privacy, roster, scheduling, working
from grader.course.decisions import Staff
from grader.course.gradebook import Gradebook
from grader.course.models import Decision, Person
from grader.errors import UserError
from grader.web.access import VIEWING_AS, Request, Role, for_instructors, for_staff
from grader.web.forms import by, chosen, edited, keeps_typing, kept, points, seen, time_in, typed
from grader.web.responses import download

STUDENTS = Person.objects.filter(role=Role.STUDENT)


@for_staff
def page(request: Request, number: int) -> HttpResponse:
    student = get_object_or_404(STUDENTS, pk=number)
    known, book = decisions.latest(), Gradebook(request.course, team=student.team_id)
    standings = book.standings[student.id].items()
    shown = {
        "student": student,
        "book": book,
        "seen": known,
        "working": {name: list(working.lines(book, name, one)) for name, one in standings},
        "history": working.entries(student, book.policy)[::-1],
        "erasure": privacy.erase(student, by(request), apply=False),
        "notes": privacy.personal_data(book, student).notes,
        "labels": enrolling.LABELS,
        "typed": kept(request),
        "readings": scheduling.readings,
    }
    return render(request, "teaching/student.html", shown)


@for_instructors
@require_POST
@keeps_typing
def correct(request: Request, number: int) -> HttpResponse:
    student = get_object_or_404(STUDENTS, pk=number)
    enrolling.correct(student, edited(request, [*enrolling.LABELS, "left"]), by(request))
    return _done(request, number, "The details are saved.")


@for_instructors
@require_POST
@keeps_typing
def extend(request: Request, number: int) -> HttpResponse:
    staff, student = _deciding(request, number)
    if not (until := time_in(request, "until")):
        raise UserError("Give the new deadline.")
    staff.extend(student, until, request.POST.get("reason", ""))
    due = request.course.policy.show(until)
    return _done(request, number, f"It is now due {due} for {student.name} and any partner.")


@for_instructors
@require_POST
@keeps_typing
def excuse(request: Request, number: int) -> HttpResponse:
    staff, student = _deciding(request, number)
    staff.excuse(student, request.POST.get("reason", ""))
    return _done(request, number, f"The set is left out of the total of {student.name}.")


@for_instructors
@require_POST
@keeps_typing
def give_points(request: Request, number: int) -> HttpResponse:
    staff, student = _deciding(request, number)
    given, reason = points(typed(request, "points")), typed(request, "reason")
    staff.override_set(student, given, reason, alone="alone" in request.POST)
    return _done(request, number, "The set's points are saved.")


@for_instructors
@require_POST
def split(request: Request, number: int) -> HttpResponse:
    if orphans := roster.split_team(get_object_or_404(STUDENTS, pk=number), by(request)):
        work = working.plural(orphans, "submission")
        messages.warning(request, f"Say whose these are, under each set's Submissions: {work}.")
    return _done(request, number, "The team is split.")


@for_instructors
@require_POST
def undo(request: Request, number: int) -> HttpResponse:
    decision = chosen(request, "decision", _about(get_object_or_404(STUDENTS, pk=number)))
    decisions.undo(decision.id, by(request))
    return _done(request, number, "What held before that holds again.")


@for_instructors
def export(request: Request, number: int) -> HttpResponseBase:
    student = get_object_or_404(STUDENTS, pk=number)
    return download(*privacy.personal_data(Gradebook(request.course), student).files.popitem())


@for_instructors
@require_POST
def erase(request: Request, number: int) -> HttpResponse:
    student = get_object_or_404(STUDENTS, pk=number)
    if request.POST.get("confirmation", "").split() != student.name.split():
        raise UserError("Nothing was erased. To confirm, type the student's name as it is shown.")
    caveat = privacy.erase(student, by(request), apply=True).caveat
    said = "The student is erased. Backups and exports are not touched."
    messages.success(request, f"{said} {caveat}".strip())
    return redirect("roster")


@for_instructors
@require_POST
def view_as(request: Request) -> HttpResponse:
    if request.POST.get("student"):
        request.session[VIEWING_AS] = chosen(request, "student", STUDENTS).id
        return redirect("/sets")
    viewed = STUDENTS.filter(pk=request.session.pop(VIEWING_AS, 0)).first()
    return redirect("student", viewed.id) if viewed else redirect("roster")


def _about(student: Person) -> QuerySet[Decision]:
    theirs = Q(person=student) | Q(submission__team=student.team_id)
    return Decision.objects.filter(theirs).exclude(kind=Decision.Kind.EVENT).order_by("id")


def _deciding(request: Request, number: int) -> tuple[Staff, Person]:
    student = get_object_or_404(STUDENTS, pk=number)
    if (name := request.POST.get("set", "")) not in request.course.names:
        raise Http404
    return Staff(
        Gradebook(request.course, name, student.team_id), name, by(request), seen(request)
    ), student


def _done(request: Request, number: int, text: str) -> HttpResponse:
    messages.success(request, text)
    return redirect("student", number)
