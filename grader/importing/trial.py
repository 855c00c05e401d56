"""Writes a set, tries its tests on the solutions and the stubs, and keeps those that work."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from grader.assignment import load_assignment
from grader.authoring.verify import errors_in
from grader.importing.draft import Draft, Test
from grader.importing.writing import write_notebook, write_tests
from grader.judge import Judge
from grader.result import Failure, Result
from grader.sandbox.host.launcher import Zygote
from grader.submission import Submission


def carry_over(draft: Draft, folder: Path) -> None:
    """Each test that has to be marked by hand is given its `problem`."""
    with warnings.catch_warnings(action="ignore", category=(SyntaxWarning, DeprecationWarning)):
        write_notebook(draft, folder)
        tests = write_tests(draft, folder)
        with load_assignment(folder).start_zygote(trusted=True) as zygote:
            while tests and _amend(tests, folder, zygote):
                tests = write_tests(draft, folder)
    if given := [name[5:] for name in draft.files if name.startswith("data/")]:
        more = f" and {len(given) - 30} more" * (len(given) > 30)
        draft.notes.append(f"Students will get, from data/: {', '.join(given[:30])}{more}.")


def _amend(tests: dict[str, Test], folder: Path, zygote: Zygote) -> bool:
    """False once there is nothing left to change."""
    assignment = load_assignment(folder)
    with Judge(assignment, zygote) as judge:

        def outcomes(submission: Submission) -> Iterator[tuple[Test, Failure | None, Result]]:
            result = judge.rehearse(submission)
            for exercise in result.exercises:
                own = [one for one in tests.values() if one.exercise == exercise.name]
                own.sort(key=lambda one: not one.public)
                failures = [check.failure for check in exercise.checks if check.case != "in part"]
                yield from zip(own, failures, [result] * len(own), strict=True)

        for test, failure, result in outcomes(assignment.solutions) if assignment.solutions else ():
            if failure:
                test.problem = f"the solution fails it here: {_why(failure, result)}"
        handout = Submission("handout", [slot.cell for slot in assignment.slots])
        for test, failure, result in outcomes(handout):
            if test.points and not failure and not test.problem:
                test.problem = "it passes on the untouched handout"
            elif failure and not assignment.solutions and "ModuleNotFound" in failure.message:
                test.problem = f"it cannot run here: {_why(failure, result)}"
    return any(test.problem for test in tests.values())


def _why(failure: Failure, result: Result) -> str:
    message = " ".join(failure.message.split())[:200].rstrip(".")
    for _, error in errors_in(result):
        if re.search("ModuleNotFoundError|FileNotFound|URLError", error):
            lack = error.splitlines()[-1]
            return message if lack in message else f"{message} (the notebook met {lack[:100]})"
    return message
