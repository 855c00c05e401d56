"""One attempt: its report and files, and what staff decide about it."""

from pathlib import Path

import filetype
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from grader.course import answers, backlog, decisions, exports, importing, pdf_pages, recording
from grader.course.decisions import Conflict, Staff
from grader.course.gradebook import Gradebook, withdrawals
from grader.course.models import File, Person, Submission
from grader.course.roster import find_student
from grader.course.runs import result_of
from grader.course.working import plural
from grader.errors import UserError
from grader.intake import Unreadable, files
from grader.report import report_html
from grader.web.access import Request, for_staff
from grader.web.forms import ROWS, by, points, seen, typed
from grader.web.responses import INERT, back, download, inert_page

PICTURES = ("image/png", "image/jpeg", "image/webp")


@for_staff
def submission(request: Request, number: int) -> HttpResponse:
    one = get_object_or_404(Submission, pk=number)
    name = one.problem_set_id
    stored = one.files.order_by("id").values_list("path", flat=True)
    context = {"name": name, "submission": one, "files": stored[:ROWS], "standing": None}
    context["withdrawal"] = withdrawals().filter(submission=one).first()
    context["seen"] = decisions.latest() if seen(request) is None else seen(request)
    if one.team_id:
        book = Gradebook(request.course, name, one.team_id)
        students = _owners(book, one)
        if request.method == "POST":
            try:
                messages.success(request, _decide(request, book, one, students))
                return _onwards(request, one)
            except UserError as error:
                messages.error(request, str(error))
                if isinstance(error, Conflict):  # they have now been shown the colleague's
                    context["seen"] = decisions.latest()
        context |= {"students": students, "standing": book.standing(students[0], name)}
        context["standings"] = [book.standing(student, name) for student in students]
    return render(request, "marking/submission.html", context)


def _owners(book: Gradebook, one: Submission) -> list[Person]:
    """Those who are still enrolled, if any are."""
    if not book.students:
        raise Http404
    return book.enrolled or book.students


def _decide(request: Request, book: Gradebook, one: Submission, students: list[Person]) -> str:
    staff, student = Staff(book, one.problem_set_id, by(request), seen(request)), students[0]
    action, reason = typed(request, "do"), typed(request, "reason")
    kind, _, subject = typed(request, "subject").partition(":")
    if action == "again":
        importing.grade_again(one)
        return "It is being graded again."
    if action == "choose":
        staff.choose(student, one.id, reason)
        return f"Attempt #{one.id} counts now."
    if action == "override" and kind != "exercise":
        alone = [member for member in students if str(member.id) == subject]
        if kind != "set" or (subject and not alone):
            raise UserError("Choose what the points are for.")
        given = points(typed(request, "points"))
        staff.override_set((alone or students)[0], given, reason, alone=bool(alone))
        return "The set's points are saved."
    if staff.counted(student) != one.id:
        raise UserError("Another attempt counts by now, so nothing was saved. Open that one.")
    if action == "override":
        student = min(
            students, key=lambda who: bool(book.personal("override", who, one.problem_set_id))
        )
        staff.override_exercise(student, subject, points(typed(request, "points")), reason)
        return f"The points for `{subject}` are saved."
    if action == "accept":
        staff.accept(student, reason)
        return f"The score of attempt #{one.id} is accepted."
    staff.comment(student, reason)
    return "The comment is saved."


def _onwards(request: Request, one: Submission) -> HttpResponse:
    """In the queue, to the next case once this one needs nothing more."""
    name = one.problem_set_id
    if "queue" not in request.GET or backlog.queue(
        Gradebook(request.course, name, one.team_id), name
    ):
        return redirect(request.get_full_path())
    return redirect(reverse("next_review", args=[name], query={"after": one.id}))


@for_staff
@require_POST
def assign(request: Request, number: int) -> HttpResponse:
    student = find_student(typed(request, "student"))
    one = recording.assign(
        get_object_or_404(Submission, pk=number).id, student, by(request), seen(request)
    )
    messages.success(request, f"Attempt #{one.id} now belongs to {student}.")
    if withdrawals().filter(submission=one).exists():
        messages.warning(request, "It is still withdrawn, and counts only once you put it back.")
    return back(request)


@for_staff
@require_POST
def withdraw(request: Request, number: int) -> HttpResponse:
    one = get_object_or_404(Submission, pk=number)
    work = list(importing.imported_with(one)) if "import" in request.POST else [one]
    if "restore" in request.POST:
        count = decisions.restore(work, by(request))
        messages.success(request, f"Put back {plural(count, 'submission')}.")
        return back(request)
    decisions.withdraw(work, typed(request, "reason"), by(request))
    count = len(work)
    messages.success(request, f"Withdrew {plural(count, 'submission')}, to count for nobody.")
    return redirect("staff_set", one.problem_set_id)


@for_staff
def report(request: Request, number: int) -> HttpResponse:
    one = get_object_or_404(Submission.objects.exclude(run=None), pk=number)
    name, who, page = one.problem_set_id, one.label, None
    if one.team_id:
        book = Gradebook(request.course, name, one.team_id)
        students = _owners(book, one)
        who = " and ".join(student.name for student in students)
        if (counted := book.history(students[0], name).counted) and counted.id == one.id:
            page = exports.report(book, name, students)
    return inert_page(page or report_html(result_of(one.id, who)))


@for_staff
def file(request: Request, number: int, index: int) -> HttpResponseBase:
    one = get_object_or_404(Submission, pk=number)
    stored = list(one.files.order_by("id").values_list("id", flat=True))
    if index >= len(stored):
        raise Http404
    found = File.objects.get(pk=stored[index])
    return download(Path(found.path).name, bytes(found.content))


@for_staff
def attachment(request: Request, number: int, index: int) -> HttpResponseBase:
    """As a part of the marking page, which may then ask for the picture or the download.

    Its own name may be the student's, so that is left out."""
    attached = answers.attached(request.course, get_object_or_404(Submission, pk=number))
    if index >= len(attached):
        raise Http404
    try:
        content = files.read(attached[index])
    except Unreadable:
        content = b""
    kind, wanted = filetype.guess_mime(content), request.GET.get("as")
    if wanted == "picture" and kind in PICTURES:
        response = HttpResponse(content, content_type=kind)
    elif wanted:
        return download(f"attachment-{index + 1}{Path(attached[index].name).suffix}", content)
    else:
        pages, count = pdf_pages.pages(content) if kind == "application/pdf" else ([], 0)
        context = {"is_picture": kind in PICTURES, "pages": pages, "count": count}
        response = render(request, "marking/attachment.html", context)
    response["Content-Security-Policy"] = INERT
    return response
