"""The commands that grade inside a course."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader import report
from grader.cli.grading import cores, progress
from grader.cli.opening import in_course, user
from grader.cli.results import say_what_is_left
from grader.cli.summary import summarise
from grader.cli.terminal import say, say_under, some
from grader.course import grading, runs
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.recording import Recorded, record
from grader.course.working import headline, plural
from grader.judge import Judge
from grader.lms.downloads import find_hand_ins
from grader.lms.times import read_times
from grader.result import Result


@in_course
def grade(
    course: Course,
    name: str,
    paths: list[Path],
    out: Path | None,
    times: Path | None,
    workers: int | str,
) -> None:
    started, assignment, policy = time.monotonic(), course.assignment(name), course.policy
    ours = [*course.secrets, *filter(None, [out, times])]
    with assignment.start_zygote(secrets=[*paths, *ours]) as zygote:
        table = read_times(times.name, times.read_bytes(), policy.zone) if times else None
        hand_ins = find_hand_ins(paths, ignore=ours)
        with Judge(assignment, zygote) as judge:
            recorded = record(name, hand_ins, table, policy, user())
            waiting = list(grading.ungraded(name))
            reports = _Reports(out, recorded)
            with progress(len(waiting)) as tick:
                for number in grading.grade_all(judge, waiting, workers, also=reports.write):
                    reports.unwritten.pop(number, None)
                    tick()
    grades = runs.grades_of(name, {one.label: one.submission.id for one in recorded})
    if out:
        for number in reports.unwritten:
            reports.write(runs.result_of(number, str(number)))
        report.write_grades(grades, list(judge.max_scores), out / "grades.csv")
    print(summarise(assignment.title, grades, judge.max_scores, out, time.monotonic() - started))
    new = sum(one.is_new for one in recorded)
    say("", f"Recorded {plural(new, 'new submission')}; {len(recorded) - new} were known.")
    problems = defaultdict(list)
    for one in recorded:
        problems[one.problem].append(f"#{one.submission.id} {one.label}")
    problems.pop("", None)
    say_under("Check these", (f"{some(labels)}\n    {why}" for why, labels in problems.items()))
    say_what_is_left(Gradebook(course, name), name, in_brief=True)


@in_course
def regrade(course: Course, name: str, apply: bool) -> None:
    assignment = course.assignment(name)
    if waiting := list(grading.outdated(name, assignment.fingerprint, again=not apply)):
        with (
            assignment.start_zygote(course.secrets) as zygote,
            Judge(assignment, zygote) as judge,
            progress(len(waiting)) as tick,
        ):
            for _ in grading.grade_all(judge, waiting, cores(), is_regrade=True):
                tick()
    changes = grading.regrade(course, name, user(), apply)
    say(
        *(
            f"{one.gain:+7g}  {one.student}: {headline(one.before)} -> {headline(one.after)}"
            for one in changes
        )
    )
    gain, lose = sum(one.gain > 0 for one in changes), sum(one.gain < 0 for one in changes)
    if apply:
        say(f"Applied: {gain} gained and {lose} lost. Marks and earlier results are kept.")
    else:
        say(f"{gain} would gain and {lose} would lose. To do this: grader regrade {name} --apply")


class _Reports:
    """The staff's copies in --out, named as the hand-ins were."""

    def __init__(self, out: Path | None, recorded: Sequence[Recorded]) -> None:
        self._out = out
        self.unwritten: dict[int, list[str]] = defaultdict(list)
        if out:
            report.warm_up()
            report.clear_grades(out)
            for one in recorded:
                self.unwritten[one.submission.id].append(one.label)
        self._labels = dict(self.unwritten)

    def write(self, result: Result) -> None:
        for label in self._labels.get(int(result.submission), []):
            assert self._out
            report.write_report(replace(result, submission=label), self._out / label)
