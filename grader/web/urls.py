"""Every address of the service."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from grader.web import errors, health, lti, marking, students, teaching
from grader.web.access import Request, Role, for_anyone_signed_in
from grader.web.accounts import views as accounts


@for_anyone_signed_in
def home(request: Request) -> HttpResponse:
    return redirect("/sets" if request.user.role == Role.STUDENT else "/staff")


urlpatterns = [
    path("", home, name="home"),
    path("health", health.health, name="health"),
    *accounts.urlpatterns,
    *students.urlpatterns,
    *marking.urlpatterns,
    *teaching.urlpatterns,
    *lti.urlpatterns,
]
handler400, handler404, handler500 = errors.bad_request, errors.not_found, errors.failed
