"""Forming a team."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from grader.course import teaming
from grader.course.models import Person
from grader.errors import UserError
from grader.web.access import Request, for_students


@for_students
def detail(request: Request) -> HttpResponse:
    """A POST makes an invitation, which is stored nowhere."""
    student, policy = request.student, request.course.policy
    invited, link = request.POST.get("partner", ""), ""
    if request.method == "POST":
        try:
            path = reverse(
                "own-team-join", query={"code": teaming.invite(student, invited, policy)}
            )
            link = policy.url.rstrip("/") + path if policy.url else request.build_absolute_uri(path)
        except UserError as refusal:
            messages.error(request, str(refusal))
    context = {
        "partners": Person.objects.filter(team=student.team_id)
        .exclude(pk=student.id)
        .order_by("id"),
        "obstacle": teaming.obstacle(student, policy),
        "days": teaming.LIFETIME.days,
    }
    return render(request, "students/team.html", context | {"invited": invited, "link": link})


@for_students
def join(request: Request) -> HttpResponse:
    code = request.GET.get("code", "")
    try:
        if request.method != "POST":
            partner = teaming.inviter(code, request.student)
            return render(request, "students/join.html", {"partner": partner})
        partner = teaming.join(code, request.student, request.course.policy)
        messages.success(request, f"You and {partner.name} are a team now.")
    except UserError as refusal:
        messages.error(request, str(refusal))
    return redirect("own-team")
