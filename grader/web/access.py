"""Who may open what. Every view has one of these, and outsiders get a 404."""

import functools
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from grader.course.folder import Course
from grader.course.models import Person
from grader.errors import UserError

Role = Person.Role
#: In the session: the student whose pages an instructor is looking at.
VIEWING_AS = "viewing_as"
SIGNED_OUT = "You had been signed out, so that was not saved. Sign in, and send it again."


class Request(HttpRequest):
    course: Course
    user: Person
    #: On a student's page: the user, or the student whom an instructor is viewing as.
    student: Person


View = Callable[..., HttpResponseBase]


def _guard(*roles: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @functools.wraps(view)
        def guarded(request: Request, **parts: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                if request.method == "POST":
                    messages.warning(request, SIGNED_OUT)
                return redirect_to_login(request.get_full_path())
            is_for_students = roles == (Role.STUDENT,)
            request.student = (is_for_students and viewed_student(request)) or request.user
            if request.student.role not in roles:
                raise Http404
            if request.student != request.user and request.method not in ("GET", "HEAD"):
                raise UserError(
                    "You are only looking at this student's pages, and can change nothing."
                )
            if "name" in parts and parts["name"] not in request.course.names:
                raise Http404
            return view(request, **parts)

        return guarded

    return decorate


def viewed_student(request: Request) -> Person | None:
    if request.user.role != Role.INSTRUCTOR or VIEWING_AS not in request.session:
        return None
    return Person.objects.filter(pk=request.session[VIEWING_AS], role=Role.STUDENT).first()


for_anyone_signed_in = _guard(*Role)
for_students = _guard(Role.STUDENT)
for_staff = _guard(Role.TA, Role.INSTRUCTOR)
for_instructors = _guard(Role.INSTRUCTOR)
