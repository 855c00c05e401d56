"""Django's own account pages, in our templates."""

import threading
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from grader.web.accounts.invitations import send_links
from grader.web.accounts.signing_in import FOR_ADDRESS, known_as, tally
from grader.web.request import Request, site_of
from grader.web.responses import declined, url
from grader.web.routing import everyone, public, routes

MOST_RESETS = 3
NO_MATCH = "That name and password do not go together."
#: In the session: the name of a sign-in that failed.
TYPED_NAME = "typed_name"


class SignIn(auth.LoginView):
    template_name = "accounts/sign_in.html"

    def get_initial(self) -> dict[str, Any]:
        return {"username": self.request.session.pop(TYPED_NAME, "")}

    def form_invalid(self, form: Any) -> HttpResponse:
        self.request.session[TYPED_NAME] = form.cleaned_data.get("username", "")
        [error, *_] = next(iter(form.errors.as_data().values()))
        reason = NO_MATCH if error.code else error.message  # only a lockout has no code
        return declined(self.request, reason, url("sign_in", next=self.get_redirect_url()))


class NewPassword(auth.PasswordResetConfirmView):
    template_name, success_url, post_reset_login = "accounts/join.html", "/", True

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.token = ""  # whoever had the old password may have made one
        return super().form_valid(form)

    def form_invalid(self, form: Any) -> HttpResponse:
        reasons = " ".join(error for errors in form.errors.values() for error in errors)
        return declined(self.request, reasons, self.request.path)


class Account(auth.PasswordChangeView):
    template_name, success_url = "accounts/account.html", "/account"

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.token = ""
        messages.success(
            self.request, "Your password is changed, and other devices are signed out."
        )
        return super().form_valid(form)


@public("forgotten")
def forgotten(request: Request) -> HttpResponse:
    """Neither its answer nor its speed tells whether the account exists."""
    if request.method == "POST":
        if tally(("resets", request.META["REMOTE_ADDR"])) <= FOR_ADDRESS:
            people = known_as(request.POST.get("who", ""))
            people = [one for one in people if tally(("reset", one.id)) <= MOST_RESETS]
            if people:
                details = people, site_of(request), request.course.policy
                threading.Thread(target=send_links, args=details).start()
        return redirect(url("forgotten", asked=1))
    shown = {"is_asked": "asked" in request.GET, "has_mail": bool(settings.EMAIL_HOST)}
    return render(request, "accounts/forgotten.html", shown)


routes += [
    path("sign-in", SignIn.as_view(), name="sign_in"),
    path("sign-out", auth.LogoutView.as_view(), name="sign_out"),
    path("join/<uidb64>/<token>", NewPassword.as_view(), name="join"),
    path("account", everyone.only(Account.as_view()), name="account"),
]
