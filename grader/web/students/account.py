"""A student's team, and their token for `grader submit`."""

from grader.course.models import Person
from grader.course.people import teaming, tokens
from grader.errors import UserError
from grader.web.request import Request, site_of
from grader.web.responses import declined, done, url
from grader.web.routing import Shown, students


@students.page("team", "students/team.html")
def own_team(request: Request) -> Shown:
    """A POST makes an invitation, which is stored nowhere."""
    student, policy, link = request.student, request.course.policy, ""
    if request.method == "POST":
        code = teaming.invite(student, request.form.text("partner"), policy)
        link = site_of(request) + url("own_team_join", code=code)
    partners = Person.objects.filter(team=student.team_id).exclude(pk=student.id).order_by("id")
    obstacle = teaming.obstacle(student, policy)
    return {"partners": partners, "obstacle": obstacle, "days": teaming.LIFETIME.days, "link": link}


@students.page("team/join", "students/join.html")
def own_team_join(request: Request) -> Shown:
    code = request.GET.get("code", "")
    try:
        partner = teaming.inviter(code, request.student)
        if request.method != "POST":
            return {"partner": partner, "consequences": []}
        teaming.join(request.course, code, request.student, request.POST.getlist("agreed"))
    except teaming.Displacing as question:
        return {"partner": partner, "consequences": question.consequences}
    except UserError as refusal:
        return declined(request, refusal, url("own_team"))
    return done(request, f"You and {partner.name} are a team now.", url("own_team"))


@students.page("account/token", "students/token.html")
def own_token(request: Request) -> Shown:
    if "revoke" in request.POST:
        tokens.revoke(request.student)
        return done(request, "Your token no longer works.", request.path)
    token = tokens.renew(request.student) if request.method == "POST" else ""
    return {"token": token, "site": site_of(request)}
