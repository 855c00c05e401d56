"""A synthetic class for problem set 5, and what grading it should find."""

from grader.demo.classroom import Expected, write_class

__all__ = ["Expected", "write_class"]
