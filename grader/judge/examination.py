"""One submission going through all of a set's tests."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.judge import findings
from grader.judge.plugin import Plugin
from grader.judge.student import Attempt, Caller
from grader.judge.suite import Case
from grader.judge.verdicts import Verdict, verdict_on
from grader.result import Check, Exercise, total
from grader.sandbox.limits import Limits
from grader.sandbox.notebook import Step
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

    @property
    def lost(self) -> float:
        return total([case.points for case, verdict in self.verdicts if verdict.failure])

    @property
    def is_unanswered(self) -> bool:
        return all(verdict.unanswered for _, verdict in self.verdicts)


class Examination:
    def __init__(self, session: Session, plugin: Plugin, limits: Limits, is_proven: bool) -> None:
        self._session, self._plugin, self._limits = session, plugin, limits
        self._caller = Caller(session, limits)
        self._is_proven = is_proven

    def sit(self, cases: Sequence[Case]) -> dict[str, Sitting]:
        by_exercise: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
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
        for case, following in zip(cases, [*cases[1:], None], strict=False):
            caller.begin(sitting.attempt, case.sandbox_seed)
            error = plugin.run(case, following, self._limits.total_seconds)
            try:
                verdict = verdict_on(case, error, caller, plugin.comparison, self._is_proven)
            except BaseException:
                plugin.tear_down(case)  # or the next submission would inherit this one's fixtures
                raise
            sitting.verdicts.append((case, verdict))

    def _explain(self, sitting: Sitting) -> list[tuple[Step, str]]:
        """Ask the notebook what its answers depend on. It may lie, but only to ask for a look."""
        request = None, None, "explain", (sorted(sitting.attempt.names),)
        with contextlib.suppress(Lost, Raised, TypeError, ValueError):
            rebindings, lacks = self._session.request(request, self._limits.short_seconds + 2)
            sitting.attempt.lacks.update((str(kind), str(name)) for kind, name in lacks)
            first = rebindings[:MAX_EARLIER_STATES]
            return [((int(a), int(b), int(c)), str(name)[:80]) for (a, b, c), name in first]
        return []

    def _best(self, final: Sitting, rebindings: list[tuple[Step, str]]) -> Sitting:
        """The final state, unless one from before a rebinding does better."""
        best = final
        for before in rebindings:
            self._session.rewind(before[0])
            earlier = Sitting(before=before)
            self._run([case for case, _ in final.verdicts], earlier)
            # A plain value has no helpers. Trying it in several states would reward hedging.
            if earlier.attempt.calls and earlier.lost < best.lost:
                best = earlier
            if not best.lost or earlier.attempt.time_outs:
                break
        return best


def exercise_from(
    name: str, sitting: Sitting, cells: Sequence[Cell]
) -> tuple[Exercise, list[Flag]]:
    # Hidden tests chose an earlier state, so its public checks must wait for publication too.
    checks = [
        Check(case.title, case.label, case.points, case.public and not sitting.before, v.failure)
        for case, v in sitting.verdicts
    ]
    exercise, attempt = Exercise(name, checks), sitting.attempt
    flags = [flag for _, verdict in sitting.verdicts for flag in verdict.flags]
    if sitting.before:
        (cell, line, _), rebound = sitting.before
        exercise.notes.append(
            f"Cell {cell}, line {line} gives `{rebound}` a new value, which breaks this answer. "
            "It was judged as your notebook stood before that line."
        )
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
