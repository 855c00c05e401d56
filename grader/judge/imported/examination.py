"""A notebook set's tests, each run against the notebook as it stands at the test's place."""

import inspect
import math
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from typing import Any

from grader.judge.caller import Activity
from grader.judge.examination import Examination, ExerciseRun
from grader.judge.imported.caller import SharingCaller
from grader.judge.imported.fixtures import PartlyRight
from grader.judge.imported.plugin import SharingPlugin
from grader.judge.places import Places
from grader.judge.suite import Case
from grader.judge.verdicts import Verdict
from grader.submission import Cell, Flag, FlagCode
from grader.syntax import cell_defining


class PlacedExamination(Examination):
    """Public tests have a pass over the notebook to themselves, before any hidden input."""

    _caller: SharingCaller
    _plugin: SharingPlugin
    caller_type = SharingCaller

    def __init__(self, *parts: Any, places: Places) -> None:
        super().__init__(*parts)
        self.places = places
        self._plugin.is_proven = self._is_proven

    def run_all(self, cases: Iterable[Case]) -> dict[str, ExerciseRun]:
        cases = list(cases)
        runs = {case.exercise: ExerciseRun() for case in cases}
        cases.sort(key=lambda case: (not case.public, self.places.of(case.exercise) or math.inf))
        with self._judging():
            for case in cases:
                run = runs[case.exercise]
                [verdict] = self._verdicts([case], run.activity)
                run.verdicts += _parts(case, verdict)
                if verdict.failure and case.points:
                    self._explain(run)
            for name, run in runs.items():
                if run.lost and (flag := self._doubt(name, run)):
                    run.verdicts[0][1].flags.append(flag)
        return runs

    def _verdicts(self, cases: list[Case], activity: Activity) -> Generator[Verdict, None, None]:
        for case in cases:
            go_to(self.places.of(case.exercise), self._cells, self._caller)
            yield from super()._verdicts([case], activity)

    def _doubt(self, name: str, run: ExerciseRun) -> Flag | None:
        """Whether marks may have been lost to the order of the cells, or to a part left out."""
        cells, fix = self._cells, f"Look at the answer to {name}."
        if self.places.is_lost(name):
            for used in run.activity.found:
                last = cell_defining(used, cells, in_code=True)
                if last and cell_defining(used, cells[: last - 1], in_code=True):
                    reason = f"It is unclear which `{used}` answers {name}."
                    return Flag(reason, fix, FlagCode.UNCLEAR_ANSWER, name)
        blank = [case for case, verdict in run.verdicts if verdict.unanswered and case.points]
        if blank and self.places.of(name):
            go_to(None, cells, self._caller)
            if not any(one.failure for one in super()._verdicts(blank, Activity(time_outs=1))):
                reason = f"The answer to {name} seems to stand below its checks."
                return Flag(reason, fix, FlagCode.OUT_OF_ORDER, name)
        if run.activity.found and any(map(_credits_each_part, blank)):
            reason = f"A part of {name} is unanswered, so the rest was not scored."
            return Flag(reason, fix, FlagCode.UNANSWERED, name)
        return None


def _credits_each_part(case: Case) -> bool:
    """Such a test goes on past an error, but none can go on past a missing answer."""
    source = inspect.getsource(case.item.obj)
    return "sandbox.credit(" in source and "except" in source


def go_to(place: int | None, cells: Sequence[Cell], caller: SharingCaller) -> None:
    caller.history = [cell.source for cell in cells[: place and place - 1] if cell.kind == "code"]
    caller.session.advance((place, 0, 0) if place else None)


def _parts(case: Case, verdict: Verdict) -> list[tuple[Case, Verdict]]:
    """A test that gives partial credit is a check that passed and one that failed."""
    if not (isinstance(verdict.error, PartlyRight) and verdict.error.share):
        return [(case, verdict)]
    earned = case.points * verdict.error.share
    rest = replace(case, label="the rest", points=case.points - earned)
    return [(replace(case, label="in part", points=earned), Verdict()), (rest, verdict)]
