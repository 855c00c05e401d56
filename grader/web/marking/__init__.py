"""The pages on which staff grade, review and mark."""

from grader.web.marking import answers, sets, submissions  # noqa: F401
