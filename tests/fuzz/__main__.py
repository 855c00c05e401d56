"""Give each parser generated inputs, under caps on memory and time. Exits 1 on any finding.

    python -m tests.fuzz [TARGET...] [--seconds 30] [--seed 0]

A target makes one input from a seed, and raises if it is misread or not refused properly.
"""

import argparse
import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread takes address space

from tests.fuzz import intake, lms, replies

TARGETS = {target.__name__: target for part in (intake, replies, lms) for target in part.TARGETS}
#: No input is over 1 MB, so more than this is out of proportion.
INPUT_SECONDS, RESIDENT_MB = 2, 400
ADDRESS_SPACE = 1500 * 2**20
MOST_FINDINGS = 5


def feed(target, seed, seconds):
    """Runs in a process of its own, which any finding ends. `seed` then tells the input."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while sum(os.times()[:4]) < seconds:
        signal.setitimer(signal.ITIMER_PROF, INPUT_SECONDS)
        with TemporaryDirectory() as folder:
            target(Random(seed.value), Path(folder))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        assert peak < RESIDENT_MB, f"{peak} MB in use"
        seed.value += 1


def fuzz(name, first_seed, seconds):
    """The number of findings in so much CPU time."""
    forking, findings, before = multiprocessing.get_context("fork"), 0, sum(os.times()[2:4])
    seed, used = forking.RawValue("q", first_seed), 0
    while used < seconds and findings < MOST_FINDINGS:
        process = forking.Process(target=feed, args=(TARGETS[name], seed, seconds - used))
        process.start()
        process.join()
        used = sum(os.times()[2:4]) - before
        if not process.exitcode:
            break
        cause = signal.strsignal(-process.exitcode) if process.exitcode < 0 else "See above"
        print(f"{cause}. To repeat it: python -m tests.fuzz {name} --seed {seed.value}", flush=True)
        findings, seed.value = findings + 1, seed.value + 1
    print(f"{name}: {seed.value - first_seed:,} inputs, {used:.0f} s, {findings} found", flush=True)
    return findings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", help=f"some of: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=30, help="CPU time for each target")
    parser.add_argument("--seed", type=int, default=0, help="the first input's")
    given = parser.parse_args()
    if unknown := set(given.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    sys.exit(sum(fuzz(name, given.seed, given.seconds) for name in given.targets or TARGETS) > 0)
