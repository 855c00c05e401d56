"""One submission going through all of a set's tests."""

import contextlib
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from grader.judge import teaching
from grader.judge.caller import Attempt, Caller
from grader.judge.plugin import Plugin
from grader.judge.states import Revisions, State
from grader.judge.suite import Case, Suite
from grader.judge.verdicts import Verdict, verdict_on
from grader.result import Check, Failure, total
from grader.sandbox.incidents import Binding, Incident, checked
from grader.sandbox.limits import Limits
from grader.sandbox.session import Lost, Raised, Session
from grader.submission import Cell

MAX_TAUGHT = 2


@dataclass
class Sitting:
    """One exercise, judged in one state of the notebook."""

    attempt: Attempt = field(default_factory=Attempt)
    verdicts: list[tuple[Case, Verdict]] = field(default_factory=list)
    #: If the state is an earlier one: which, and the sitting in the final state.
    before: State | None = None
    replaces: "Sitting | None" = None
    #: A state in which the answer had a better version, which the student then replaced.
    better_before: State | None = None
    #: Better ways to show some cases' failures.
    lessons: dict[int, teaching.Lesson] = field(default_factory=dict)

    @property
    def checks(self) -> list[Check]:
        return [
            Check(
                case.title,
                case.label,
                case.points,
                case.public,
                self._shown(case, verdict),
            )
            for case, verdict in self.verdicts
        ]

    def _shown(self, case: Case, verdict: Verdict) -> Failure | None:
        lesson = self.lessons.get(id(case))
        return lesson.smaller or lesson.original if lesson else verdict.failure

    @property
    def lost(self) -> float:
        return total([case.points for case, verdict in self.verdicts if verdict.failure])

    @property
    def has_failed(self) -> bool:
        return any(verdict.failure for _, verdict in self.verdicts)

    @property
    def is_unanswered(self) -> bool:
        return all(verdict.unanswered for _, verdict in self.verdicts)


class Examination:
    caller_type = Caller

    def __init__(
        self,
        session: Session,
        suite: Suite,
        plugin: Plugin,
        limits: Limits,
        is_proven: bool,
        cells: Sequence[Cell],
    ) -> None:
        self._cells = cells
        self._session, self._suite, self._plugin, self._limits = session, suite, plugin, limits
        self._caller = self.caller_type(session, limits, suite.functions)
        self._is_proven = is_proven

    def sit(self, cases: Iterable[Case]) -> dict[str, Sitting]:
        by_exercise: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            by_exercise[case.exercise].append(case)
        sittings = {name: Sitting() for name in by_exercise}
        with self._judging():
            for public in True, False:
                for name, own in by_exercise.items():
                    self._run([case for case in own if case.public == public], sittings[name])
            failed = {name: self._explain(one) for name, one in sittings.items() if one.lost}
            for name, bindings in failed.items():
                later = [*sittings.values()][[*sittings].index(name) + 1 :]
                later_answers = {answer for one in later for answer in one.attempt.names}
                answers = sittings[name].attempt.names
                revisions = Revisions(self._cells, bindings, answers, later_answers)
                sittings[name] = self._best(sittings[name], revisions.states())
            for sitting in sittings.values():
                self._teach(sitting)
        return sittings

    def confirm(self, lessons: Iterable[teaching.Lesson], solutions: Session) -> None:
        """Try each smaller input on the solutions. The checks still hold this one's `student`."""
        self._caller.turn_to(solutions)
        with self._judging():
            for lesson in lessons:
                lesson.confirm(self._caller)

    def observe(self, cases: list[Case], attempt: Attempt) -> Generator[Verdict, None, None]:
        """Just these cases, for as long as their verdicts are asked for."""
        with self._judging():
            yield from self._verdicts(cases, attempt)

    @contextlib.contextmanager
    def _judging(self) -> Iterator[None]:
        with self._suite.imports.entered(), self._plugin.judging(self._caller):
            yield

    def _run(self, cases: list[Case], sitting: Sitting) -> None:
        sitting.verdicts += zip(cases, self._verdicts(cases, sitting.attempt), strict=True)

    def _verdicts(self, cases: list[Case], attempt: Attempt) -> Generator[Verdict, None, None]:
        plugin, caller = self._plugin, self._caller
        if cases:
            self._suite.variables.restore()
        for case, following in zip(cases, [*cases[1:], None], strict=False):
            generation = self._session.generation
            case.parameters.restore()
            caller.begin(attempt, case.sandbox_seed)
            error = plugin.run(case, following, self._limits.total_seconds)
            if self._session.generation != generation:
                plugin.tear_down(case)  # fixtures may hold objects of a process that is gone
            try:
                yield verdict_on(case, error, caller, plugin.comparison, self._is_proven)
            except BaseException:
                plugin.tear_down(case)  # or the next submission would inherit this one's fixtures
                raise

    def _teach(self, sitting: Sitting) -> None:
        """The first failures that the report will show: one for each test, hidden ones first."""
        firsts: dict[str, tuple[Case, Verdict]] = {}
        for case, verdict in sorted(sitting.verdicts, key=lambda pair: pair[0].public):
            if teaching.can_teach(verdict) and len(firsts) < MAX_TAUGHT:
                firsts.setdefault(case.title, (case, verdict))
        for case, verdict in firsts.values():
            self._session.rewind(sitting.before.step if sitting.before else None)
            sitting.lessons[id(case)] = teaching.taught(case, verdict, self._caller, self._plugin)

    def _explain(self, sitting: Sitting) -> list[Binding]:
        """Ask the notebook what its answers depend on. A lie can only name another state."""
        request = None, None, "explain", (sorted(sitting.attempt.names),)
        with contextlib.suppress(Lost, Raised, TypeError, ValueError):
            bindings, incidents = self._session.request(request, self._limits.short_seconds + 2)
            sitting.attempt.incidents |= dict.fromkeys(checked(Incident, incidents))
            return checked(Binding, bindings)
        return []

    def _best(self, final: Sitting, states: list[State]) -> Sitting:
        """The final state, unless an earlier one does better."""
        best = final
        for state in states:
            self._session.rewind(state.step)
            earlier = Sitting(before=state, replaces=final)
            self._run([case for case, _ in final.verdicts], earlier)
            if earlier.lost < best.lost and state.is_withdrawn:
                best.better_before = state
            elif earlier.lost < best.lost:
                best = earlier
            if not earlier.lost or earlier.attempt.time_outs:
                break
        return best
