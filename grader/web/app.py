"""The WSGI application of one course."""

import secrets
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from whitenoise import WhiteNoise

from grader.course.folder import Course
from grader.course.people import tokens
from grader.web.accounts.settings import ACCOUNTS, mail_settings

HERE = Path(__file__).parent
LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "grader.web.middleware.CourseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = {
    "BACKEND": "django.template.backends.jinja2.Jinja2",
    "DIRS": [HERE / "templates"],
    "OPTIONS": {"environment": "grader.web.jinja.environment"},
}


def application(course: Course) -> WhiteNoise:
    configure(course)
    static = WhiteNoise(WSGIHandler(), max_age=300)
    static.add_files(HERE / "static", "static/")
    static.add_file_to_dictionary("/static/report.css", str(files("grader.report") / "report.css"))
    htmx = files("django_htmx") / "static/django_htmx/htmx-2.min.js"
    static.add_file_to_dictionary("/static/htmx.js", str(htmx))
    return static


def configure(course: Course) -> None:
    url = urlsplit(course.policy.url)
    is_tls = url.scheme == "https"
    chosen: dict[str, Any] = {
        "COURSE_ROOT": course.root,
        "SECRET_KEY": tokens.key(course.root, "secret", lambda: secrets.token_hex().encode()),
        "ALLOWED_HOSTS": [*LOOPBACK, *filter(None, [url.hostname])],
        "ROOT_URLCONF": "grader.web.urls",
        "MIDDLEWARE": MIDDLEWARE,
        "TEMPLATES": [TEMPLATES],
        "CSRF_TRUSTED_ORIGINS": [f"{url.scheme}://{url.netloc}"] if url.netloc else [],
        "CSRF_FAILURE_VIEW": "grader.web.errors.expired",
        "CSRF_COOKIE_HTTPONLY": True,
        "CSRF_COOKIE_SECURE": is_tls,
        "SESSION_COOKIE_SECURE": is_tls,
        "SECURE_HSTS_SECONDS": 365 * 24 * 3600 if is_tls else 0,
        "MESSAGE_STORAGE": "django.contrib.messages.storage.session.SessionStorage",
    }
    for name, value in (chosen | ACCOUNTS | mail_settings()).items():
        setattr(settings, name, value)
