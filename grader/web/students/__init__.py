"""The students' pages and API."""

from grader.web.students import account, api, sets  # noqa: F401
