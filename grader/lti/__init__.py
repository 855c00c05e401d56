"""LTI 1.3: people come in from one course of an LMS, and their grades go back to it."""

import grader.course  # noqa: F401 (it sets Django up)
