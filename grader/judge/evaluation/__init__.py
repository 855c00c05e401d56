"""A student's text is never evaluated in the judge, and a student's bytes are never unpickled.

`redirects` sends the usual ways of doing so to the sandbox, and `backstop` refuses the others.
"""

from grader.judge.evaluation.backstop import watching_over
from grader.judge.evaluation.provenance import Provenance
from grader.judge.evaluation.wrapping import install

__all__ = ["Provenance", "install", "watching_over"]
