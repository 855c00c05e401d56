"""What the grader makes of a set's own solutions, test by test. Plain pytest reports this.

It runs in a process of its own, which no plugin, setting or conftest.py of that pytest reaches.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from grader.assignment import SOLUTIONS, load_assignment
from grader.errors import UserError
from grader.result import Failure, Result
from grader.submission import FlagCode

if TYPE_CHECKING:
    from grader.judge import Judge

START = "from grader.judge.own_verdicts import main; main()"


@dataclass
class OwnVerdict:
    #: Empty if the test passed.
    problem: str = ""
    is_broken_test: bool = False
    remarks: list[str] = field(default_factory=list)


def id_in_set(item: pytest.Item, folder: Path) -> str:
    """A test's id from the set's folder, wherever pytest was started."""
    chain = item.listchain()
    file = next(place for place, node in enumerate(chain) if isinstance(node, pytest.File))
    names = [node.name for node in chain[file + 1 :]]
    return "::".join([item.path.relative_to(folder).as_posix(), *names])


def verdicts_on(folder: Path, ids: Collection[str]) -> dict[str, OwnVerdict]:
    """For each of these tests that the grader runs."""
    with tempfile.NamedTemporaryFile() as reply:
        done = subprocess.run(
            [sys.executable, "-P", "-c", START, reply.name],
            input=pickle.dumps((folder, set(ids))),
            capture_output=True,
            env=os.environ | {"PYTHONBREAKPOINT": "0", "MPLBACKEND": "agg"},
        )
        if content := reply.read():
            return dict(pickle.loads(content))
    said = done.stderr.decode(errors="replace")[-2000:]
    problem = f"The tests ended the grader's process (exit status {done.returncode}).\n{said}"
    return {one: OwnVerdict(problem) for one in ids}


def main() -> None:
    from grader.judge import Judge

    folder, ids = pickle.loads(sys.stdin.buffer.read())
    try:
        assignment = load_assignment(folder)
        with assignment.start_zygote(trusted=True) as zygote, Judge(assignment, zygote) as judge:
            verdicts = _verdicts(judge, ids)
    except UserError as error:
        verdicts = {one: OwnVerdict(str(error)) for one in ids}
    Path(sys.argv[1]).write_bytes(pickle.dumps(verdicts))


def _verdicts(judge: "Judge", ids: set[str]) -> dict[str, OwnVerdict]:
    """A result names each check by its title, so that is made its id."""
    folder = judge.assignment.folder
    cases = [replace(case, title=id_in_set(case.item, folder)) for case in judge.suite.cases]
    chosen = {case.exercise for case in cases if case.title in ids}
    cases = [case for case in cases if case.exercise in chosen]
    whole = judge.grade_solutions(cases)
    if whole.status != "error":
        return _read(whole)
    # One broken test leaves no result for any, so each is tried alone.
    verdicts: dict[str, OwnVerdict] = {}
    is_found = False
    for case in cases:
        alone = judge.grade_solutions([case])
        verdicts |= _read(alone)
        if alone.status == "error":
            verdicts[case.title], is_found = _broken(alone), True
    return verdicts if is_found else {case.title: _broken(whole) for case in cases}


def _broken(result: Result) -> OwnVerdict:
    return OwnVerdict(f"{result.flags[0].reason} {result.flags[0].fix}", is_broken_test=True)


def _read(result: Result) -> dict[str, OwnVerdict]:
    verdicts: dict[str, OwnVerdict] = {}
    outputs = [output for cell in result.outputs.values() for output in cell]
    errors = [output.content for output in outputs if output.kind == "error"]
    # The written answers are in assignment.toml, and not in the solutions.
    flags = [flag for flag in result.flags if flag.code != FlagCode.WRITTEN_ANSWER_NOT_FOUND]
    reviews = [f"The grader would ask for a review: {flag.reason}" for flag in flags]
    for exercise in result.exercises:
        remarks = [*reviews, *(f"Note: {note}" for note in exercise.notes)]
        for check in exercise.checks:
            verdict = verdicts.setdefault(check.title, OwnVerdict(remarks=remarks))
            if check.failure:
                verdict.problem = "\n".join([_described(check.failure), *errors[:1]])
    return verdicts


def _described(failure: Failure) -> str:
    parts = {"Call": failure.call, "Returned": failure.returned, "Wanted": failure.wanted}
    lines = [f"{name}: {text}" for name, text in parts.items() if text]
    message = failure.message.replace("your notebook", SOLUTIONS)
    return "\n".join([message, *lines, failure.traceback]).strip() or "The check failed."
