"""The pages on which staff grade, review and mark."""

from django.urls import path

from grader.web.marking import answers, requests, sets, submissions

SET, SUBMISSION = "staff/sets/<name>", "staff/submissions/<int:number>"

urlpatterns = [
    path("staff", sets.all_sets, name="staff_sets"),
    path(SET, sets.one_set, name="staff_set"),
    path(f"{SET}/import", sets.take_download, name="import_download"),
    path(f"{SET}/grading", sets.grading, name="grading_progress"),
    path(f"{SET}/review", sets.review, name="review_queue"),
    path(f"{SET}/review/next", sets.next_case, name="next_review"),
    path(f"{SET}/similar", sets.similar, name="similar"),
    path(f"{SET}/similar/compare", sets.compare, name="compare"),
    path(f"{SET}/similar/pairs", sets.pairs, name="similar_pairs"),
    path(f"{SET}/marking", answers.questions, name="marking"),
    path(f"{SET}/shares", answers.share_out, name="share_out"),
    path(f"{SET}/marking/<exercise>", answers.next_answer, name="next_answer"),
    path(f"{SET}/marking/<exercise>/<int:number>", answers.answer, name="mark_answer"),
    path(f"{SET}/marking/<exercise>/question", answers.question, name="mark_question"),
    path(f"{SUBMISSION}/code", answers.code, name="mark_code"),
    path(f"{SET}/requests", requests.all_requests, name="staff_requests"),
    path(f"{SET}/requests/<int:number>", requests.one_request, name="staff_request"),
    path(SUBMISSION, submissions.submission, name="staff_submission"),
    path(f"{SUBMISSION}/assign", submissions.assign, name="assign_submission"),
    path(f"{SUBMISSION}/withdraw", submissions.withdraw, name="withdraw_submission"),
    path(f"{SUBMISSION}/report", submissions.report, name="staff_report"),
    path(f"{SUBMISSION}/files/<int:index>", submissions.file, name="staff_file"),
    path(f"{SUBMISSION}/attached/<int:index>", submissions.attachment, name="staff_attachment"),
]
