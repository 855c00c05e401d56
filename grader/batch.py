"""Grades a class on every core, and leaves a report for each submission and grades.csv."""

import contextlib
import gc
import multiprocessing
import os
import resource
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from grader import report
from grader.intake import Source, Unreadable, read_submission
from grader.judge import Judge
from grader.result import Grade, Result
from grader.submission import Flag

#: A test that meets an enormous answer gets a MemoryError, and not the machine's last byte.
WORKER_MEMORY = 4 << 30
WORKER_DIED = Flag("The grader's process died on this submission.", "Grade it again.")

Kept = TypeVar("Kept")


@dataclass
class Job(Generic[Kept]):
    judge: Judge
    #: Runs in the worker, and gives the part of a result that is sent back.
    finish: Callable[[Result], Kept]

    def grade(self, source: Source) -> Kept:
        try:
            return self.finish(self._result(source))
        except OSError:
            raise  # the output folder cannot be written, which would be so for all the rest too
        except Exception as error:
            reason = f"The grader failed on this submission ({type(error).__name__})."
            flag = Flag(reason, "Mark it by hand, and report this as a bug with the file.")
            return self.finish(self.judge.unscored(source.name, "error", flag))

    def _result(self, source: Source) -> Result:
        try:
            return self.judge.grade(read_submission(source, self.judge.answers))
        except Unreadable as unreadable:
            return self.judge.unscored(source.name, "unreadable", unreadable.flag)


def grade_class(
    judge: Judge, sources: Sequence[Source], out: Path, workers: int, tick: Callable[[], object]
) -> list[Grade]:
    """One grade for each source, in order, with a report for each and grades.csv in `out`."""

    def finish(result: Result) -> Grade:
        report.write_report(result, out / result.submission)
        return Grade.of(result)

    report.warm_up()
    judge.prove()
    report.clear_grades(out)
    graded = {}
    for grade in grade_each(Job(judge, finish), sources, min(workers, len(sources))):
        graded[grade.submission] = grade
        tick()
    grades = [graded[source.name] for source in sources]
    report.write_grades(grades, list(judge.max_scores), out / "grades.csv")
    return grades


def grade_each(job: Job[Kept], sources: Iterable[Source], workers: int) -> Iterator[Kept]:
    """As they finish. Sources are drawn only as they are needed."""
    job.judge.release()
    waiting = iter(sources)
    while first := next(waiting, None):
        suspects: list[Source] = []
        yield from _in_parallel(job, chain([first], waiting), workers, suspects)
        for source in suspects:  # alone, so that only the one at fault is lost
            alone = list(_in_parallel(job, iter([source]), 1, []))
            lost = job.judge.unscored(source.name, "error", WORKER_DIED)
            yield alone[0] if alone else job.finish(lost)


def _in_parallel(
    job: Job[Kept], waiting: Iterator[Source], workers: int, under_way: list[Source]
) -> Iterator[Kept]:
    """Empty `waiting`, unless a worker dies. Then `under_way` keeps what was not finished."""
    running: dict[Future[Kept], Source] = {}
    with _pool(job, workers) as pool, contextlib.suppress(BrokenExecutor):
        while True:
            for source in islice(waiting, 2 * workers - len(running)):
                under_way.append(source)
                running[pool.submit(_grade, source)] = source
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield future.result()
                under_way.remove(running.pop(future))


@contextlib.contextmanager
def _pool(job: Job[Any], workers: int) -> Iterator[ProcessPoolExecutor]:
    """Workers are forks, so the tests are collected and the templates compiled only once."""
    others = set(multiprocessing.active_children())
    forking = multiprocessing.get_context("fork")
    gc.freeze()
    pool = ProcessPoolExecutor(workers, forking, _become_worker, (job, workers, forking.Value("i")))
    try:
        yield pool
    finally:
        # Nothing is lost by killing them, even in mid-run: the zygote cleans up after each.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


_job: Job[Any]


def _become_worker(job: Job[Any], workers: int, started: Any) -> None:
    global _job
    _job = job
    if workers == len(cores := sorted(os.sched_getaffinity(0))):
        # A worker and its run take turns, which is a tenth faster on one core than across two.
        with started.get_lock():
            os.sched_setaffinity(0, {cores[started.value]})
            started.value += 1
    for from_the_terminal in signal.SIGINT, signal.SIGHUP:
        signal.signal(from_the_terminal, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_MEMORY, resource.RLIM_INFINITY))
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _grade(source: Source) -> Any:
    # The last resort if an answer traps the judge in C code: this signal ends the worker.
    signal.setitimer(signal.ITIMER_PROF, 4 * _job.judge.assignment.limits.total_seconds)
    return _job.grade(source)
