"""From a submission to its result."""

import contextlib
import time
from typing import Self

from grader.assignment import SOLUTIONS, Assignment
from grader.errors import UserError
from grader.judge import findings
from grader.judge.examination import Examination, exercise_from
from grader.judge.plugin import Plugin
from grader.judge.suite import Suite
from grader.judge.verdicts import BrokenTest
from grader.result import Output, Result, Status, total
from grader.sandbox.lane import Lane
from grader.sandbox.launcher import SandboxError, Zygote, cannot_confine
from grader.sandbox.notebook import Notebook
from grader.sandbox.session import Session
from grader.submission import Cell, Flag, Submission

NO_ANSWERS = "This notebook holds no answers yet. Did you save it before handing it in?"


class Judge:
    """Grades one submission at a time. After `release`, each fork of the process can do so too."""

    def __init__(self, assignment: Assignment, zygote: Zygote | None = None) -> None:
        self.assignment = assignment
        self._plugin = Plugin(assignment.folder)
        self._lane: Lane | None = None
        self._is_proven = False
        with contextlib.ExitStack() as cleanup:
            self._zygote = zygote or cleanup.enter_context(assignment.start_zygote())
            self._suite = cleanup.enter_context(contextlib.closing(Suite(assignment, self._plugin)))
            self._cleanup = cleanup.pop_all()
        cases = self._suite.cases
        self.max_scores = {
            name: total([case.points for case in cases if case.exercise == name])
            for name in dict.fromkeys(case.exercise for case in cases)
        }
        self.max_score = total([case.points for case in cases])
        #: The names that a notebook for this set defines, as far as the tests' text shows.
        self.answers = {*self.max_scores, *self._suite.names}

    def prove(self) -> None:
        """Raise UserError unless the sandbox works and the set's solutions, if any, pass."""
        solutions = self.assignment.solutions
        try:
            if not solutions:
                self._start(Submission("", [Cell("code", "")]))[1].close()
                return
            result = self._examine(solutions)
        except SandboxError as error:
            raise cannot_confine(error) from error
        except BrokenTest as error:
            raise UserError(f"Nothing was graded. Correct the test: {error}") from error
        errors = [out.content for out in result.outputs.get(1, []) if out.kind == "error"]
        failures = [
            f"{exercise.name}, “{check.title}”: {check.failure.message}"
            for exercise in result.exercises
            for check in exercise.checks
            if check.failure
        ]
        if failures:
            raise UserError(
                f"Nothing was graded, as {self.assignment.folder / SOLUTIONS} fails "
                f"{len(failures)} of the set's own checks. Correct the solution or the test.\n"
                + "\n".join([*errors[:1], *failures[:5]])
            )
        self._is_proven = True

    def grade(self, submission: Submission) -> Result:
        try:
            return self._examine(submission)
        except BrokenTest as error:
            reason = "One of the course's tests is broken, so there is no score yet."
            flag = Flag(reason, f"Correct {error.test} ({error.cause}) and grade again.")
        except SandboxError as error:
            flag = Flag(f"The sandbox failed: {error}.", "Grade again.")
        return self.unscored(submission.name, "error", flag)

    def unscored(self, name: str, status: Status, *flags: Flag) -> Result:
        title, fingerprint = self.assignment.title, self.assignment.fingerprint
        return Result(name, title, status, self.max_score, fingerprint, flags=list(flags))

    def release(self) -> None:
        """Give up this process's lane, which no other may share. The next run takes a new one."""
        if self._lane:
            self._lane.close()
            self._lane = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        self._cleanup.close()

    def _start(self, submission: Submission) -> tuple[Notebook, Session]:
        if self._lane and not self._lane.is_clean:
            self.release()
        self._lane = self._lane or Lane(self._zygote)
        data = self.assignment.data
        own = {name: body for name, body in submission.files.items() if not _clashes(name, data)}
        notebook = Notebook(self._lane, self.assignment.setup, submission.cells, own | data)
        return notebook, Session(self._lane, notebook)

    def _examine(self, submission: Submission) -> Result:
        started, cells = time.monotonic(), submission.cells
        result = self.unscored(submission.name, "graded", *submission.flags)
        notebook, session = self._start(submission)
        with contextlib.closing(session):
            result.cells, result.notes = cells, list(submission.notes)
            _transcribe(notebook, session, result)
            limits = self._zygote.limits
            sittings = Examination(
                session, self._suite, self._plugin, limits, self._is_proven
            ).sit()
        for name, sitting in sittings.items():
            exercise, flags = exercise_from(name, sitting, cells)
            result.exercises.append(exercise)
            result.flags += flags
        if all(sitting.is_unanswered for sitting in sittings.values()):
            found = any(sitting.attempt.found for sitting in sittings.values())
            if not found and findings.is_for_another_set(self.answers, cells):
                result.flags.append(findings.WRONG_SET)
            elif not result.flags:
                result.exercises[0].notes.append(NO_ANSWERS)
        if notebook.given_up_at and result.score != result.max_score:
            cell = notebook.given_up_at[0]
            reason = f"The notebook kept crashing or hanging, and was not run past cell {cell}."
            result.flags.append(Flag(reason, "Remove the cells at fault and grade again."))
        result.written, flags = findings.written_answers(self.assignment.written, cells)
        result.flags = list(dict.fromkeys(result.flags + flags))
        result.status = "review" if result.flags else "graded"
        result.seconds = time.monotonic() - started
        return result


def _transcribe(notebook: Notebook, session: Session, result: Result) -> None:
    """Record what the cells did, before any hidden input has entered the sandbox."""
    outputs, numbers = session.transcript.outputs, range(1, len(result.cells) + 1)
    for (cell, line, _), how in sorted(notebook.mishaps.items()):
        if cell in numbers:
            is_line = 0 < line <= len(result.cells[cell - 1].source.splitlines())
            place = f"Cell {cell}, line {line}," if is_line else f"Cell {cell}"
            note = f"{place} {how}. The rest of the notebook was run without it."
            outputs[cell].append(Output("note", note))
            result.notes.append(note)
    for asked, given in session.transcript.moved_files.items():
        result.notes.append(f"There is no {asked} here, so your code was given {given}.")
    for cell, shown in sorted(outputs.items()):
        if cell in numbers and shown:
            result.outputs[cell] = shown
    raising = [
        str(cell)
        for cell, shown in result.outputs.items()
        if any(output.kind == "error" and "TimeLimit" not in output.content for output in shown)
    ]
    if raising:
        listed = f"cell {raising[0]}" if len(raising) == 1 else f"cells {', '.join(raising[:20])}"
        result.notes.append(f"There was an error in {listed}. It costs only what depends on it.")


def _clashes(name: str, data: dict[str, bytes]) -> bool:
    """Whether a student's file has a path that the set's data needs."""
    return any(f"{name}/".startswith(f"{ours}/") or ours.startswith(f"{name}/") for ours in data)
