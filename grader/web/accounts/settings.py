"""Django's settings for accounts and e-mail."""

import os
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from grader.errors import UserError

SMTP = "GRADER_SMTP_URL"
LINK_DAYS = 7
VALIDATORS = "django.contrib.auth.password_validation"
ACCOUNTS = {
    "LOGIN_URL": "/sign-in",
    "LOGIN_REDIRECT_URL": "/",
    "LOGOUT_REDIRECT_URL": "/sign-in",
    "AUTHENTICATION_BACKENDS": ["grader.web.accounts.signing_in.Backend"],
    "PASSWORD_HASHERS": ["grader.web.accounts.signing_in.Hasher"],
    "PASSWORD_RESET_TIMEOUT": LINK_DAYS * 24 * 3600,
    "AUTH_PASSWORD_VALIDATORS": [
        {"NAME": f"{VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
        {"NAME": f"{VALIDATORS}.CommonPasswordValidator"},
        {
            "NAME": f"{VALIDATORS}.UserAttributeSimilarityValidator",
            "OPTIONS": {"user_attributes": ["name", "email", "student_id", "login"]},
        },
    ],
}


def mail_settings() -> dict[str, Any]:
    """The password is kept out of course.toml, which is shared and backed up."""
    if not (address := os.environ.get(SMTP)):
        return {"EMAIL_HOST": ""}
    try:
        url = urlsplit(address)
        port = url.port or {"smtp": 587, "smtps": 465}[url.scheme]
        [sender] = parse_qs(url.query)["from"]
    except (LookupError, ValueError):
        raise UserError(
            f"{SMTP} must look like smtp://USER:PASSWORD@HOST:587?from=course@example.edu."
        ) from None
    return {
        "EMAIL_HOST": url.hostname,
        "EMAIL_PORT": port,
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_USE_SSL": url.scheme == "smtps",
        "EMAIL_USE_TLS": url.scheme != "smtps" and url.hostname not in ("localhost", "127.0.0.1"),
        "EMAIL_TIMEOUT": 20,
        "DEFAULT_FROM_EMAIL": sender,
    }
