"""One submission going through all of a set's tests."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.judge import findings
from grader.judge.caller import Attempt, Caller
from grader.judge.plugin import Plugin
from grader.judge.suite import Case, Suite
from grader.judge.verdicts import Verdict, verdict_on
from grader.result import Check, Exercise, total
from grader.sandbox.limits import Limits, Step
from grader.sandbox.session import Lost, Raised, Session
from grader.submission import Cell, Flag

MAX_EARLIER_STATES = 3


@dataclass
class Sitting:
    """One exercise, judged in one state of the notebook."""

    attempt: Attempt = field(default_factory=Attempt)
    verdicts: list[tuple[Case, Verdict]] = field(default_factory=list)
    #: If the state is an earlier one: the step that it stops before, and the name rebound there.
    before: tuple[Step, str] | None = None
    replaces: "Sitting | None" = None

    @property
    def checks(self) -> list[Check]:
        return [
            Check(case.title, case.label, case.points, case.public, verdict.failure)
            for case, verdict in self.verdicts
        ]

    @property
    def lost(self) -> float:
        return total([case.points for case, verdict in self.verdicts if verdict.failure])

    @property
    def is_unanswered(self) -> bool:
        return all(verdict.unanswered for _, verdict in self.verdicts)


class Examination:
    def __init__(
        self, session: Session, suite: Suite, plugin: Plugin, limits: Limits, is_proven: bool
    ) -> None:
        self._session, self._suite, self._plugin, self._limits = session, suite, plugin, limits
        self._caller = Caller(session, limits, suite.functions)
        self._is_proven = is_proven

    def sit(self) -> dict[str, Sitting]:
        by_exercise: dict[str, list[Case]] = defaultdict(list)
        for case in self._suite.cases:
            by_exercise[case.exercise].append(case)
        sittings = {name: Sitting() for name in by_exercise}
        with self._plugin.judging(self._caller):
            for public in True, False:
                for name, own in by_exercise.items():
                    self._run([case for case in own if case.public == public], sittings[name])
            failed = {name: self._explain(one) for name, one in sittings.items() if one.lost}
            for name, rebindings in failed.items():
                sittings[name] = self._best(sittings[name], rebindings)
        return sittings

    def _run(self, cases: list[Case], sitting: Sitting) -> None:
        plugin, caller = self._plugin, self._caller
        if cases:
            self._suite.variables.restore()
        for case, following in zip(cases, [*cases[1:], None], strict=False):
            generation = self._session.generation
            case.parameters.restore()
            caller.begin(sitting.attempt, case.sandbox_seed)
            error = plugin.run(case, following, self._limits.total_seconds)
            try:
                verdict = verdict_on(case, error, caller, plugin.comparison, self._is_proven)
            except BaseException:
                plugin.tear_down(case)  # or the next submission would inherit this one's fixtures
                raise
            if self._session.generation != generation:
                plugin.tear_down(case)  # they may hold objects of a process that is gone
            sitting.verdicts.append((case, verdict))

    def _explain(self, sitting: Sitting) -> list[tuple[Step, str]]:
        """Ask the notebook what its answers depend on. A lie can only name another state."""
        request = None, None, "explain", (sorted(sitting.attempt.names),)
        with contextlib.suppress(Lost, Raised, TypeError, ValueError, LookupError, OverflowError):
            rebindings, lacks = self._session.request(request, self._limits.short_seconds + 2)
            sitting.attempt.lacks.update((str(kind), str(name)) for kind, name in lacks[:5])
            # Before anything had changed, then the latest: a helper may have been mended meanwhile.
            states = [*rebindings[:1], *rebindings[1:][1 - MAX_EARLIER_STATES :][::-1]]
            return [((int(a), int(b), int(c)), str(name)[:80]) for (a, b, c), name in states]
        return []

    def _best(self, final: Sitting, rebindings: list[tuple[Step, str]]) -> Sitting:
        """The final state, unless one from before a rebinding does better."""
        best = final
        for before in rebindings:
            self._session.rewind(before[0])
            earlier = Sitting(before=before, replaces=final)
            self._run([case for case, _ in final.verdicts], earlier)
            # A plain value has no helpers. Trying it in several states would reward hedging.
            if earlier.attempt.has_called and earlier.lost < best.lost:
                best = earlier
            if not best.lost or earlier.attempt.time_outs:
                break
        return best


def exercise_from(
    name: str, sitting: Sitting, cells: Sequence[Cell]
) -> tuple[Exercise, list[Flag]]:
    exercise, attempt = Exercise(name, sitting.checks), sitting.attempt
    flags = [flag for _, verdict in sitting.verdicts for flag in verdict.flags]
    if sitting.before and sitting.replaces:
        exercise.superseded = [check for check in sitting.replaces.checks if check.public]
        (cell, line, _), rebound = sitting.before
        exercise.notes.append(
            f"Cell {cell}, line {line} gives `{rebound}` a new value, which breaks this answer. "
            "It was judged as your notebook stood before that line."
        )
        if not attempt.has_given_input:  # a constant that is tried in several states is a guess
            reason = f"{name} takes no input, and does better before cell {cell} than at the end."
            flags.append(Flag(reason, "Check that the notebook does not try several answers."))
    if not sitting.lost:
        return exercise, flags
    flags += findings.lack_flags(attempt.lacks)
    if attempt.is_over_budget:
        reason = f"The checks of {name} took longer in all than an exercise may."
        flags.append(Flag(reason, "If the answer is fast enough, raise `cell_seconds`."))
    for answer in sorted(attempt.names):
        missing = answer not in attempt.found
        if (missing or not exercise.score) and (n := findings.cell_defining(answer, cells, False)):
            flags.append(findings.misplaced_code(answer, n))
        elif missing and (n := findings.cell_defining(answer, cells, True)):
            exercise.notes.append(f"Cell {n} was meant to define `{answer}`: see what it shows.")
    return exercise, flags
