"""Upload to one service for a long time, and watch its memory, descriptors and scratch space.

python -m tests.benchmarks.soak [--submissions 20000]
"""

import argparse
import time

import psutil

from tests.benchmarks.classroom import count
from tests.benchmarks.load import lay_out, scratch
from tests.service.running import Service, graded

#: Enough for none of them to meet the limit on uploads in an hour.
STUDENTS = 1000
STAGES = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--submissions", type=count, default=20_000)
    stage = max(parser.parse_args().submissions // STAGES, 1)
    with scratch("soak") as folder:
        course, notebooks, expected = lay_out(folder, size := min(stage, STUDENTS))
        print("submissions  each s  workers  server MB  all MB  descriptors  scratch files  kB")
        with Service(course.root) as service:
            for start in range(0, STAGES * stage, stage):
                started, turns = time.monotonic(), [n % size for n in range(start, start + stage)]
                numbers = [service.upload(n + 1, notebooks[n]) for n in turns]
                assert graded(numbers) == [expected[n] for n in turns]
                rate = stage / (time.monotonic() - started)
                print(f"{start + stage:11}{rate:8.1f}{holdings(service)}", flush=True)


def holdings(service):
    """Of the service at rest. Memory is PSS, in which a page that forks share counts once."""
    time.sleep(1)
    family = [psutil.Process(service.process.pid), *service.family()]
    memory = [process.memory_full_info().pss / 1e6 for process in family]
    files = [path.lstat().st_size for path in service.scratch.rglob("*")]
    return (
        f"{len(service.named('spawn_main')):9}{memory[0]:11.0f}{sum(memory):8.0f}"
        f"{sum(process.num_fds() for process in family):13}{len(files):15}{sum(files) / 1e3:4.0f}"
    )


if __name__ == "__main__":
    main()
