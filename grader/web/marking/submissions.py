"""One attempt: its report and files, and what staff decide about it."""

from pathlib import Path

import filetype
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from grader.course.grades import decisions, exports
from grader.course.grades.decisions import Staff
from grader.course.grades.gradebook import Gradebook, withdrawals
from grader.course.grades.working import plural
from grader.course.handins import importing, recording
from grader.course.handins.runs import result_of
from grader.course.marking import answers, backlog, pdf_pages
from grader.course.models import Person, Submission
from grader.course.people.roster import find_student
from grader.errors import UserError
from grader.intake import Unreadable, files
from grader.report import report_html
from grader.web.request import ROWS, Request
from grader.web.responses import done, download, found, inert, referrer, url
from grader.web.routing import Done, Shown, staff

SUBMISSION = "staff/submissions/<int:submission>"
PICTURES = ("image/png", "image/jpeg", "image/webp")


@staff.page(SUBMISSION, "marking/submission.html")
def staff_submission(request: Request, submission: Submission) -> Shown:
    name, team = submission.problem_set_id, submission.team_id
    shown = {
        "name": name,
        "files": submission.files.order_by("id").values_list("path", flat=True)[:ROWS],
        "withdrawal": withdrawals().filter(submission=submission).first(),
        "seen": request.form.seen_or(decisions.latest()),
    }
    if not team:
        return shown | {"standing": None}
    book, owners = _owners(request, submission)
    if request.method != "POST":
        standings = [book.standing(student, name) for student in owners]
        return shown | {"students": owners, "standings": standings, "standing": standings[0]}
    said = _decide(request, book, submission, owners)
    if "queue" in request.GET and not backlog.queue(Gradebook(request.course, name, team), name):
        return done(request, said, url("next_review", name, after=submission.id))
    return done(request, said, request.get_full_path())


def _owners(request: Request, one: Submission) -> tuple[Gradebook, list[Person]]:
    """Those who are still enrolled, if any are."""
    book = Gradebook(request.course, one.problem_set_id, one.team_id)
    return book, found(book.enrolled or book.students or None)


def _decide(request: Request, book: Gradebook, one: Submission, owners: list[Person]) -> str:
    form, name, student = request.form, one.problem_set_id, owners[0]
    deciding, reason = Staff(book, name, request.by, form.seen), form.text("reason")
    match asked := (form.text("do"), *form.text("subject").split(":", 1)):
        case "again", *_:
            importing.grade_again(one)
            return "It is being graded again."
        case "choose", *_:
            deciding.choose(student, one.id, reason)
            return f"Attempt #{one.id} counts now."
        case "override", "set", who if who in ["", *(str(owner.id) for owner in owners)]:
            student = next(owner for owner in owners if who in ("", str(owner.id)))
            deciding.override_set(student, form.points(), reason, alone=bool(who))
            return "The set's points are saved."
        case "override", kind, *_ if kind != "exercise":
            raise UserError("Choose what the points are for.")
    deciding.check_counts(student, one.id, "Open that one.")
    match asked:
        case "override", "exercise", exercise:
            deciding.override_teams_exercise(owners, exercise, form.points(), reason)
            return f"The points for `{exercise}` are saved."
        case "accept", *_:
            deciding.accept(student, reason)
            return f"The score of attempt #{one.id} is accepted."
        case "comment", *_:
            deciding.comment(student, reason)
            return "The comment is saved."
    raise Http404


@staff.action(f"{SUBMISSION}/assign")
def assign_submission(request: Request, submission: Submission) -> Done:
    form = request.form
    student, owner = find_student(form.text("student")), form.whole("owner")
    recording.assign(submission.id, student, request.by, owner if "owner" in form else None)
    messages.success(request, f"Attempt #{submission.id} now belongs to {student}.")
    if withdrawals().filter(submission=submission).exists():
        messages.warning(request, "It is still withdrawn, and counts only once you put it back.")
    return redirect(referrer(request))


@staff.action(f"{SUBMISSION}/withdraw")
def withdraw_submission(request: Request, submission: Submission) -> Done:
    work = list(importing.imported_with(submission)) if "import" in request.form else [submission]
    if "restore" in request.form:
        count = decisions.restore(work, request.by)
        return done(request, f"Put back {plural(count, 'submission')}.", referrer(request))
    count = decisions.withdraw(work, request.form.text("reason"), request.by)
    said = f"Withdrew {plural(count, 'submission')}, to count for nobody."
    return done(request, said, url("staff_set", submission.problem_set_id))


@staff.page(f"{SUBMISSION}/report")
def staff_report(request: Request, submission: Submission) -> Shown:
    found(submission.run_id)
    name, who, page = submission.problem_set_id, submission.label, None
    if submission.team_id:
        book, owners = _owners(request, submission)
        who = " and ".join(student.name for student in owners)
        if (counted := book.history(owners[0], name).counted) and counted.id == submission.id:
            page = exports.report(book, name, owners)
    return inert(page or report_html(result_of(submission.id, who)))


@staff.page(f"{SUBMISSION}/files/<int:index>")
def staff_file(request: Request, submission: Submission, index: int) -> Shown:
    if index >= submission.files.count():
        raise Http404
    file = submission.files.order_by("id")[index]
    return download(Path(file.path).name, bytes(file.content))


@staff.page(f"{SUBMISSION}/attached/<int:index>")
def staff_attachment(request: Request, submission: Submission, index: int) -> Shown:
    """As a part of the marking page, which may then ask for the picture or the download.

    Its own name may be the student's, so that is left out."""
    if index >= len(attached := answers.attached(request.course, submission)):
        raise Http404
    try:
        content = files.read(attached[index])
    except Unreadable:
        content = b""
    kind, wanted = filetype.guess_mime(content), request.GET.get("as")
    if wanted == "picture" and kind in PICTURES:
        return inert(HttpResponse(content, content_type=kind))
    if wanted:
        return download(f"attachment-{index + 1}{Path(attached[index].name).suffix}", content)
    pages, count = pdf_pages.pages(content) if kind == "application/pdf" else ([], 0)
    shown = {"is_picture": kind in PICTURES, "pages": pages, "count": count}
    return inert(render(request, "marking/attachment.html", shown))
