"""Django's settings for accounts and e-mail."""

from typing import Any

from grader.course.folder import Course


def account_settings(course: Course) -> dict[str, Any]:
    return {"LOGIN_URL": "/sign-in"}
