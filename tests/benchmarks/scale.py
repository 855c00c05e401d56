"""Grade a class and one ten times its size with two workers; compare time and peak memory.

python -m tests.benchmarks.scale [--sizes 200 2000]
"""

import argparse
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks import ours
from tests.benchmarks.classroom import WARM_UP, check_scores, count, make_class
from tests.benchmarks.timing import Timing, run

#: Reading PSS walks a process's page tables, so frequent samples would slow what they measure.
SAMPLE_SECONDS = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", type=count, default=[200, 2000])
    sizes = parser.parse_args().sizes
    measure(WARM_UP)
    print("notebooks   wall s  wall ms each  CPU ms each  peak PSS MB  other CPU s")
    for size in sizes:
        timing, peak = measure(size)
        print(
            f"{size:9}{timing.wall:9.2f}{1000 * timing.wall / size:14.1f}"
            f"{1000 * timing.cpu / size:13.1f}{peak / 1e6:13.0f}{timing.other_cpu:13.2f}",
            flush=True,
        )


def measure(size: int) -> tuple[Timing, int]:
    """The command's time, and the most bytes that its process tree was seen to hold."""
    students, done = make_class(size), threading.Event()
    folder = Path(tempfile.mkdtemp(prefix="shatterproof-scale-"))
    commands = ours.lay_out(folder, students, "--workers", "2")
    with ThreadPoolExecutor(1) as sampler:
        peak = sampler.submit(peak_memory, done)
        try:
            timing = run(commands, folder)
        finally:
            done.set()
    check_scores("shatterproof", ours.read_scores(folder), students)
    shutil.rmtree(folder)  # a failed run keeps its folder, with the log
    try:
        return timing, peak.result()
    except psutil.AccessDenied:
        raise SystemExit("A process hides its memory from this user. Run this as root.") from None


def peak_memory(done: threading.Event) -> int:
    """The largest sum of PSS, in which a page that forks share counts once, over our children."""
    peak = 0
    while not done.wait(SAMPLE_SECONDS):
        total = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        peak = max(peak, total)
    return peak


if __name__ == "__main__":
    main()
