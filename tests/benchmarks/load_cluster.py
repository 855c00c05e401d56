"""Grade one class with local processes and with a Dask cluster on the same cores.

python -m tests.benchmarks.load_cluster [--students 2000] [--rounds 3]
"""

import argparse
import statistics
import subprocess
import time

import psutil

from tests.benchmarks import ours
from tests.benchmarks.classroom import check_scores, count, make_class
from tests.benchmarks.load import scratch
from tests.benchmarks.timing import CORES, children_cpu
from tests.service.running import Cluster


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=count, default=2000)
    parser.add_argument("--rounds", type=count, default=3)
    options = parser.parse_args()
    students, times = make_class(options.students), {"local": [], "Dask": []}
    with scratch("cluster") as folder, Cluster(folder / "cluster", CORES) as cluster:
        (command,) = ours.lay_out(folder, students)
        for _ in range(options.rounds):
            for name, more in ("local", []), ("Dask", ["--cluster", cluster.address]):
                started, cpu = time.monotonic(), used(cluster)
                subprocess.run(command + more, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                times[name].append(seconds := time.monotonic() - started)
                print(f"{name:6}{seconds:7.1f} s, {used(cluster) - cpu:.1f} s of CPU", flush=True)
                check_scores(name, ours.read_scores(folder), students)
    local, dask = map(statistics.median, times.values())
    print(f"Dask keeps {local / dask:.0%} of local throughput.")


def used(cluster):
    """CPU seconds so far: of the commands that have ended, and of the cluster's processes."""
    firsts = [psutil.Process(one.process.pid) for one in (cluster.scheduler, cluster.worker)]
    return children_cpu() + sum(sum(p.cpu_times()[:4]) for p in firsts + cluster.worker.family())


if __name__ == "__main__":
    main()
