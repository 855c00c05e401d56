"""Every address of the service. Importing a module of views declares its own."""

from django.shortcuts import redirect

from grader.web import attachments, errors, health, lti, marking, students, teaching  # noqa: F401
from grader.web.accounts import views  # noqa: F401
from grader.web.request import Request
from grader.web.routing import Role, Shown, everyone, routes


@everyone.page("")
def home(request: Request) -> Shown:
    return redirect("own_sets" if request.user.role == Role.STUDENT else "staff_sets")


urlpatterns = routes
handler400, handler404, handler500 = errors.bad_request, errors.not_found, errors.failed
