"""The page on which a student makes a token for `grader submit`."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from grader.course import tokens
from grader.web.access import Request, for_students


@for_students
def detail(request: Request) -> HttpResponse:
    if "revoke" in request.POST:
        tokens.revoke(request.student)
        messages.success(request, "Your token no longer works.")
        return redirect("own-token")
    token = tokens.renew(request.student) if request.method == "POST" else ""
    site = request.course.policy.url or request.build_absolute_uri("/")
    return render(request, "students/token.html", {"token": token, "site": site.rstrip("/")})
