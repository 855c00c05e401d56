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
from grader.web.responses import url
from grader.web.routing import everyone, public, routes

MOST_RESETS = 3


class NewPassword(auth.PasswordResetConfirmView):
    template_name, success_url, post_reset_login = "accounts/join.html", "/", True

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.token = ""  # whoever had the old password may have made one
        return super().form_valid(form)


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
    path("sign-in", auth.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-out", auth.LogoutView.as_view(), name="sign_out"),
    path("join/<uidb64>/<token>", NewPassword.as_view(), name="join"),
    path("account", everyone.only(Account.as_view()), name="account"),
]
