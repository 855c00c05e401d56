"""The course's staff, and invitations."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from grader.course import staffing
from grader.course.models import Person
from grader.web.access import Request, Role, for_instructors
from grader.web.accounts import invitations
from grader.web.forms import by, chosen, keeps_typing, kept

STAFF = Person.objects.exclude(role=Role.STUDENT)


@for_instructors
def team(request: Request) -> HttpResponse:
    shown = {"staff": STAFF.order_by("role", "name"), "typed": kept(request)}
    return render(request, "teaching/staff.html", shown)


@for_instructors
@require_POST
@keeps_typing
def add(request: Request) -> HttpResponse:
    email, role, name = (request.POST.get(key, "") for key in ("email", "role", "name"))
    person = staffing.appoint(email, role, by(request), name)
    return _changed(request, person) if person.password else invitations.invite(request, [person])


@for_instructors
@require_POST
def change(request: Request) -> HttpResponse:
    person = chosen(request, "person", STAFF)
    if "remove" not in request.POST:
        role = request.POST.get("role", "")
        return _changed(request, staffing.change_role(person, role, by(request)))
    staffing.dismiss(person, by(request))
    messages.success(request, f"{person.name} is removed. Their marks and decisions stay.")
    return redirect("home" if person == request.user else "staff-team")


@for_instructors
@require_POST
def invite(request: Request) -> HttpResponse:
    """One person, or else every enrolled student who has not joined."""
    if "person" in request.POST:
        return invitations.invite(request, [chosen(request, "person", Person.objects.all())])
    waiting = Person.objects.filter(role=Role.STUDENT, left_at=None, password="")
    return invitations.invite(request, list(waiting.order_by("name")))


def _changed(request: Request, person: Person) -> HttpResponse:
    role = "a TA" if person.role == Role.TA else "an instructor"
    messages.success(request, f"{person.name} is {role}.")
    return redirect("home" if person == request.user else "staff-team")
