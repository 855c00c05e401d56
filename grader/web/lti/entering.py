"""What the LMS opens. Inside its frames we use no cookie, and sign nobody in."""

import functools
from dataclasses import asdict
from typing import Any

from django.contrib import auth, messages
from django.core import signing
from django.http import HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from pylti1p3.registration import Registration

from grader.course.own_work import own_sets
from grader.errors import UserError
from grader.lti import launching, linking, people
from grader.lti.connection import public_key
from grader.lti.models import Link, Platform
from grader.web.access import Request, Role, View
from grader.web.accounts.invitations import site_of

#: An LMS's pages need not be where its issuer is, so any site may frame these.
FRAMED = "default-src 'self'; object-src 'none'; base-uri 'none'"
CHOOSE = "?choose=set"
OFFER = "lti-offer"


def address(request: Request, view: str) -> str:
    return site_of(request).rstrip("/") + reverse(view)


def _from_the_lms(view: View) -> View:
    @csrf_exempt
    @functools.wraps(view)
    def entered(request: Request) -> HttpResponseBase:
        try:
            if not (platform := Platform.objects.first()):
                raise UserError("No LMS is registered here. An instructor can do so under LMS.")
            response = view(request, platform)
        except UserError as refusal:
            response = _notice(request, "You cannot come in this way", str(refusal), status=403)
        response["Content-Security-Policy"] = FRAMED
        return response

    return entered


@_from_the_lms
def login(request: Request, platform: Platform) -> HttpResponse:
    asked: dict[str, Any] = (request.POST or request.GET).dict()
    is_window = request.headers.get("Sec-Fetch-Dest") == "document" or "window" in asked
    if not is_window and not asked.get("target_link_uri", "").endswith(CHOOSE):
        # Now, as Moodle answers each login once.
        again = reverse("lti-login", query=asked | {"window": "own"})
        title = request.course.policy.title
        return _notice(request, title, "It opens in a tab of its own.", ("Open", again))
    state, onward = launching.begin(platform, asked, address(request, "lti-launch"))
    response = redirect(onward)
    # It must come back with the LMS's post, which is from another site.
    response.set_cookie(
        _cookie(state), "1", launching.SECONDS, secure=True, httponly=True, samesite="None"
    )
    return response


@_from_the_lms
def launch(request: Request, platform: Platform) -> HttpResponse:
    course, came = request.course, launching.finish(platform, request)
    if came.who.role == Role.INSTRUCTOR and not Link.objects.exists():
        offer = {"platform": platform.id, "context": came.context, "who": asdict(came.who)}
        onward = reverse("lms-link", query={"offer": signing.dumps(offer, salt=OFFER)})
        text = f"An instructor of {course.policy.title} can link it. Then open this again."
        return _notice(request, "This course is not linked yet", text, ("Link it", onward))
    linking.learn(course, came)
    if came.choosing:
        sets = linking.activities(course, platform, came, address(request, "lti-launch"))
        shown = {"sets": sets, "back": came.choosing["deep_link_return_url"]}
        return render(request, "lti/choose.html", shown)
    # Or somebody could have a classmate's browser finish their launch, and get the uploads.
    if (cookie := _cookie(request.POST["state"])) not in request.COOKIES:
        raise UserError(
            f"This browser did not begin the launch, or keeps no cookies. {launching.AGAIN}"
        )
    auth.login(request, person := people.admit(course, platform.issuer, came.who))
    is_student = person.role == Role.STUDENT
    is_shown = came.name in (own_sets(course, person) if is_student else course.names)
    if came.name and not is_shown:
        messages.warning(request, "That problem set is not out yet.")
    response = redirect(f"{'' if is_student else '/staff'}/sets/{came.name}" if is_shown else "/")
    response.delete_cookie(cookie, samesite="None")
    return response


@require_safe
def keys(request: Request) -> JsonResponse:
    return JsonResponse({"keys": [Registration.get_jwk(public_key(request.course))]})


def _cookie(state: str) -> str:
    return f"__Host-lti-{state}"


def _notice(
    request: Request,
    title: str,
    text: str,
    onward: tuple[str, str] | None = None,
    status: int = 200,
) -> HttpResponse:
    shown = {"title": title, "text": text, "onward": onward}
    return render(request, "lti/notice.html", shown, status=status)
