"""The instructors' pages."""

from grader.web.teaching import people, sets, student  # noqa: F401
