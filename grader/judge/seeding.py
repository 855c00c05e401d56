"""Where a test's random inputs come from."""

import hashlib

from grader.assignment import Assignment


def case_seed(assignment: Assignment, test_id: str) -> int:
    """`test_id` is pytest's, relative to the set's folder."""
    return _number(assignment.seed or assignment.title, test_id)


def sandbox_seed(test_id: str) -> int:
    """The student's code can learn this one, so it derives from no secret."""
    return _number(test_id) % 2**32


def _number(*words: str) -> int:
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:16])
