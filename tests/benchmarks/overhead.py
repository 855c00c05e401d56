"""How much of a batch's CPU time is the grader's own, on the race's class.

python -m tests.benchmarks.overhead [--size 200]

The students' cells and the tests are timed in one warm process, with no sandbox between them and
no report. All that `grader grade` takes beyond that is the grader's.
"""

import argparse
import contextlib
import gc
import os
import sys
import time
from collections import Counter

from grader.sandbox.guest import plots, preparation
from grader.sandbox.guest.shell import Shell
from grader.sandbox.host.launcher import Zygote
from grader.sandbox.host.supervisor import Supervisor
from grader.sandbox.host.warm_parent import WarmParent
from grader.sandbox.limits import Limits
from tests.benchmarks import ours
from tests.benchmarks.checks import CHECKS, exercise_of
from tests.benchmarks.classroom import WARM_UP, count, make_class
from tests.benchmarks.load import scratch
from tests.benchmarks.timing import children_cpu, run


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=count, default=200)
    students = make_class(parser.parse_args().size)
    with scratch("overhead") as folder:
        run(ours.lay_out(folder / "warm", make_class(WARM_UP)), folder / "warm")
        start = run(ours.lay_out(folder / "one", students[:1]), folder / "one").cpu
        batch = run(ours.lay_out(folder / "all", students), folder / "all").cpu
        one = _empty_runs(1)
        empty = _empty_runs(1 + len(students)) - one
        with contextlib.redirect_stdout(sys.stdout), contextlib.redirect_stderr(sys.stderr):
            parts = _bare(students)
    own = batch - sum(parts.values())
    parts["the grader: starting"] = start
    parts["the grader: empty runs"] = empty
    parts["the grader: the rest"] = own - start - empty
    for name, seconds in parts.items():
        print(f"{name:32}{seconds:7.2f} s{seconds / batch:6.0%}")


def _empty_runs(size):
    """Confined processes that run nothing, which is the least that keeping students apart costs."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # as a worker shares a core with them
    before = time.process_time() + children_cpu()
    with Zygote(Limits(), []) as zygote, contextlib.closing(WarmParent(zygote)) as parent:
        for _ in range(size):
            Supervisor(parent, {}).close()
    return time.process_time() + children_cpu() - before


def _bare(students):
    preparation.prepare([])  # so that plots are drawn as in a run
    names, seconds = Shell.instance().user_ns, Counter()
    plots.drawing = True
    gc.freeze()

    @contextlib.contextmanager
    def counted_as(part):
        started = time.process_time()
        with contextlib.suppress(Exception):
            yield
        seconds[part] += time.process_time() - started

    for student in students:
        for cell in (cell for cell in student.cells if cell.kind == "code"):
            with counted_as("students' plots" if "plt." in cell.source else "their other cells"):
                exec(cell.source, names)
                plots.show()
        for check in CHECKS:
            with counted_as("the tests, and what they call"):
                check(names[exercise_of(check)])
        Shell.instance().outputs.take()
        Shell.instance().outputs.restart()
    return dict(seconds)


if __name__ == "__main__":
    main()
