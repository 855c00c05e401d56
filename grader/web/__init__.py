"""The web service: views and templates, with no rules of their own."""

import grader.course  # noqa: F401 (it sets Django up)
