"""The commands that grade."""

import os
import time
from pathlib import Path

from grader.assignment import load_assignment
from grader.cli.summary import summarise


def grade(name: str, paths: list[Path], out: Path, workers: int | None = None) -> None:
    started = time.monotonic()
    assignment = load_assignment(name)
    with assignment.start_zygote(secrets=[*paths, out]) as zygote:
        # These take about as long to import as the zygote takes to warm up on another core.
        from tqdm import tqdm

        from grader.batch import grade_class
        from grader.intake import find_sources
        from grader.judge import Judge

        sources = find_sources(paths, ignore=[out, assignment.folder])
        tqdm.monitor_interval = 0  # no thread may be running when the workers are forked
        with (
            Judge(assignment, zygote) as judge,
            tqdm(total=len(sources), unit=" notebooks", leave=False, disable=None) as progress,
        ):
            workers = workers or len(os.sched_getaffinity(0))
            grades = grade_class(judge, sources, out, workers, progress.update)
    seconds = time.monotonic() - started
    print(summarise(assignment.title, grades, judge.max_scores, out, seconds))


def demo(out: Path) -> None:
    from grader.demo import write_class

    submissions = out / "submissions"
    write_class(submissions)
    print(f"Wrote a class of synthetic students to {submissions}. Now running:")
    print(f"  grader grade ps5 {submissions} --out {out}\n", flush=True)
    grade("ps5", [submissions], out)
