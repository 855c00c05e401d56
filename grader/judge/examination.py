"""One submission going through all of a set's tests."""

import contextlib
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from grader.judge import teaching
from grader.judge.caller import Activity, Caller
from grader.judge.plugin import Plugin
from grader.judge.states import Revisions, State
from grader.judge.suite import Case, Suite
from grader.judge.verdicts import Verdict, verdict_on
from grader.result import Check, Failure, total
from grader.sandbox.host.session import Lost, Raised, Session
from grader.sandbox.limits import Limits
from grader.sandbox.wire.incidents import Binding, Incident, checked
from grader.submission import Cell

MAX_TAUGHT = 2


@dataclass
class ExerciseRun:
    """One exercise, judged in one state of the notebook."""

    activity: Activity = field(default_factory=Activity)
    verdicts: list[tuple[Case, Verdict]] = field(default_factory=list)
    #: If the state is an earlier one: which, and the run in the final state.
    before: State | None = None
    replaces: "ExerciseRun | None" = None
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

    def run_all(self, cases: Iterable[Case]) -> dict[str, ExerciseRun]:
        by_exercise: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            by_exercise[case.exercise].append(case)
        runs = {name: ExerciseRun() for name in by_exercise}
        with self._judging():
            for public in True, False:
                for name, own in by_exercise.items():
                    self._run([case for case in own if case.public == public], runs[name])
            failed = {name: self._explain(one) for name, one in runs.items() if one.lost}
            for name, bindings in failed.items():
                later = [*runs.values()][[*runs].index(name) + 1 :]
                later_answers = {answer for one in later for answer in one.activity.names}
                answers = runs[name].activity.names
                revisions = Revisions(self._cells, bindings, answers, later_answers)
                runs[name] = self._best(runs[name], revisions.states())
            for run in runs.values():
                self._teach(run)
        return runs

    def confirm(self, lessons: Iterable[teaching.Lesson], solutions: Session) -> None:
        """Try each smaller input on the solutions. The checks still hold this one's `student`."""
        self._caller.turn_to(solutions)
        with self._judging():
            for lesson in lessons:
                lesson.confirm(self._caller)

    def observe(self, cases: list[Case], activity: Activity) -> Generator[Verdict, None, None]:
        """Just these cases, for as long as their verdicts are asked for."""
        with self._judging():
            yield from self._verdicts(cases, activity)

    @contextlib.contextmanager
    def _judging(self) -> Iterator[None]:
        with self._suite.imports.entered(), self._plugin.judging(self._caller):
            yield

    def _run(self, cases: list[Case], run: ExerciseRun) -> None:
        run.verdicts += zip(cases, self._verdicts(cases, run.activity), strict=True)

    def _verdicts(self, cases: list[Case], activity: Activity) -> Generator[Verdict, None, None]:
        plugin, caller = self._plugin, self._caller
        if cases:
            self._suite.variables.restore()
        for case, following in zip(cases, [*cases[1:], None], strict=False):
            generation = self._session.generation
            case.parameters.restore()
            caller.begin(activity, case.sandbox_seed)
            error = plugin.run(case, following, self._limits.total_seconds)
            if self._session.generation != generation:
                plugin.tear_down(case)  # fixtures may hold objects of a process that is gone
            try:
                yield verdict_on(case, error, caller, plugin.comparison, self._is_proven)
            except BaseException:
                plugin.tear_down(case)  # or the next submission would inherit this one's fixtures
                raise

    def _teach(self, run: ExerciseRun) -> None:
        """The first failures that the report will show: one for each test, hidden ones first."""
        firsts: dict[str, tuple[Case, Verdict]] = {}
        for case, verdict in sorted(run.verdicts, key=lambda pair: pair[0].public):
            if teaching.can_teach(verdict) and len(firsts) < MAX_TAUGHT:
                firsts.setdefault(case.title, (case, verdict))
        for case, verdict in firsts.values():
            self._session.rewind(run.before.step if run.before else None)
            run.lessons[id(case)] = teaching.taught(case, verdict, self._caller, self._plugin)

    def _explain(self, run: ExerciseRun) -> list[Binding]:
        """Ask the notebook what its answers depend on. A lie can only name another state."""
        request = None, None, "explain", (sorted(run.activity.names),)
        with contextlib.suppress(Lost, Raised, TypeError, ValueError):
            bindings, incidents = self._session.request(request, self._limits.short_seconds + 2)
            run.activity.incidents |= dict.fromkeys(checked(Incident, incidents))
            return checked(Binding, bindings)
        return []

    def _best(self, final: ExerciseRun, states: list[State]) -> ExerciseRun:
        """The final state, unless an earlier one does better."""
        best = final
        for state in states:
            self._session.rewind(state.step)
            earlier = ExerciseRun(before=state, replaces=final)
            self._run([case for case, _ in final.verdicts], earlier)
            if earlier.lost < best.lost and state.is_withdrawn:
                best.better_before = state
            elif earlier.lost < best.lost:
                best = earlier
            if not earlier.lost or earlier.activity.time_outs:
                break
        return best
