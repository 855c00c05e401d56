"""The instructors' pages about the LMS."""

from django.contrib import messages
from django.core import signing
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from grader.course.gradebook import Gradebook
from grader.course.models import ProblemSet
from grader.errors import UserError
from grader.lti import grades, linking, people
from grader.lti.models import Column, Link, Platform
from grader.web.access import Request, for_instructors
from grader.web.forms import by, keeps_typing, kept, page_of, typed
from grader.web.lti.entering import CHOOSE, OFFER, address

OFFER_SECONDS = 1800


@for_instructors
def overview(request: Request) -> HttpResponse:
    launch = address(request, "lti-launch")
    counts = Column.objects.values("name").annotate(
        sent=Count("delivery", filter=Q(delivery__error="")),
        failed=Count("delivery", filter=Q(delivery__failures__gt=0)),
    )
    shown = {
        "platform": Platform.objects.first(),
        "link": Link.objects.first(),
        "labels": linking.LABELS,
        "typed": kept(request),
        "launch": launch,
        "addresses": [
            ("Tool URL, Redirection URI", "Target Link URI, Redirect URI", launch),
            ("Initiate login URL", "OpenID Connect Initiation URL", address(request, "lti-login")),
            ("Public keyset", "Public JWK URL", address(request, "lti-keys")),
            ("Content Selection URL", "Assignment Selection's Target Link URI", launch + CHOOSE),
        ],
        "counts": {row["name"]: row for row in counts},
        "published": set(
            ProblemSet.objects.exclude(published_at=None).values_list("pk", flat=True)
        ),
    }
    return render(request, "lti/overview.html", shown)


@for_instructors
@require_POST
@keeps_typing
def register(request: Request) -> HttpResponse:
    linking.register(request.POST, by(request))
    messages.success(request, "The LMS is registered. Now link its course.")
    return redirect("lms")


@for_instructors
def link(request: Request) -> HttpResponse:
    try:
        offer = signing.loads(request.GET.get("offer", ""), salt=OFFER, max_age=OFFER_SECONDS)
    except signing.BadSignature:
        messages.error(request, "That offer to link has expired. Open the tool in the LMS again.")
        return redirect("lms")
    if request.method != "POST":
        return render(request, "lti/link.html", offer)
    linking.link(
        offer["platform"], offer["context"], offer["who"]["sub"], request.user, by(request)
    )
    messages.success(request, "The course is linked. Its members can come in now.")
    return redirect("lms")


@for_instructors
@require_POST
def unlink(request: Request) -> HttpResponse:
    linking.unlink(by(request))
    messages.success(request, "The course is unlinked. The grades there stay as they are.")
    return redirect("lms")


@for_instructors
@require_POST
def forget(request: Request) -> HttpResponse:
    person = people.forget(typed(request, "who"), by(request))
    messages.success(request, f"The LMS account of {person} is forgotten.")
    return redirect("lms")


@for_instructors
@require_POST
def sync(request: Request) -> HttpResponse:
    if not (linked := Link.objects.first()):
        raise UserError("No course of the LMS is linked. Link one first.")
    drop = "drop" in request.POST
    changes = people.sync(request.course, linked, by(request), drop)
    return render(request, "lti/synced.html", {"changes": changes, "drop": drop})


@for_instructors
@require_POST
def retry(request: Request) -> HttpResponse:
    grades.hurry()
    messages.success(request, "What waits is sent in a moment. Reload this page to see.")
    return redirect("lms")


@for_instructors
def unsent(request: Request, name: str) -> HttpResponse:
    book = Gradebook(request.course, only=name)
    columns = Column.objects.filter(name=name).select_related("link__platform")
    rows = [row for one in columns for row in grades.unsent(book, one, one.link.platform.issuer)]
    rows.sort(key=lambda row: row.delivery is None)  # those about which the LMS may be wrong
    page = page_of(request, rows)
    return render(request, "lti/unsent.html", {"name": name, "columns": columns, "page": page})
