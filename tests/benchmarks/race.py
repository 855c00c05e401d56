"""Grade one class with Shatterproof, nbgrader and otter; compare the times and the scores.

    python -m tests.benchmarks.race [--size 200] [--work DIR] [--tools shatterproof ...]

A tool that is left out is represented by its saved result for the same class, if there is one.
"""

import argparse
import hashlib
import inspect
import json
import shutil
import statistics
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from tests.benchmarks import ours, peers
from tests.benchmarks.checks import CHECKS
from tests.benchmarks.classroom import WARM_UP, Student, check_scores, count, make_class, write
from tests.benchmarks.timing import CORES, Timing, run

US = "shatterproof"
PEERS = {
    "nbgrader": (peers.lay_out_nbgrader, peers.read_nbgrader_scores),
    "otter": (peers.lay_out_otter, peers.read_otter_scores),
}
OUR_RUNS = 5
PROCESSES = "default: two a core, as one would leave it idle while a kernel starts"
WORK = Path(tempfile.gettempdir()) / "shatterproof-race"


def main() -> None:
    options = parse_options()
    work, students = options.work.resolve(), make_class(options.size)
    results = {}
    for tool in (*PEERS, US):
        saved = work / "results" / f"{tool}-{options.size}-{fingerprint(students)}.json"
        if tool in options.tools:
            print(f"Running {tool} in {work / 'runs' / tool} ...", flush=True)
            write(saved, json.dumps(measure(tool, students, work, options.peer_processes)))
        elif not saved.exists():
            print(f"{tool} was not run, and has no saved result for this class.")
            continue
        results[tool] = result = json.loads(saved.read_text(encoding="utf-8"))
        if tool not in options.tools:
            print(f"{tool} was not run: using its saved result of {result['date']}.")
        for scores in result["scores"]:
            check_scores(tool, scores, students)
    report(results, options.size)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=count, default=200, help="notebooks in the class")
    parser.add_argument("--work", type=Path, default=WORK, help="for environments and results")
    parser.add_argument("--tools", nargs="+", choices=[US, *PEERS], default=[US, *PEERS])
    parser.add_argument("--peer-processes", type=count, default=2 * CORES, help=PROCESSES)
    return parser.parse_args()


def fingerprint(students: list[Student]) -> str:
    """Changes whenever a saved result would no longer be comparable."""
    checks = [inspect.getsource(check) for check in CHECKS]
    versions = [peers.requirements(peer) for peer in PEERS]
    return hashlib.sha256(repr((students, checks, versions, CORES)).encode()).hexdigest()[:12]


def measure(tool: str, students: list[Student], work: Path, processes: int) -> dict:
    """Time the tool's whole command, each time on a fresh layout, after an untimed warm-up."""
    folder = work / "runs" / tool
    if tool == US:
        lay_out, read_scores, settings, repeats = ours.lay_out, ours.read_scores, (), OUR_RUNS
    else:
        lay_out, read_scores = PEERS[tool]
        settings, repeats = (peers.install(tool, work / "envs" / tool), processes), 1
    runs, scores = [], []
    for group in [make_class(WARM_UP)] + [students] * repeats:
        shutil.rmtree(folder, ignore_errors=True)
        runs.append(asdict(run(lay_out(folder, group, *settings), folder)))
        scores.append(read_scores(folder))
    label = tool if tool == US else f"{tool}, {processes} processes"
    date = time.strftime("%Y-%m-%d %H:%M")
    return {"label": label, "date": date, "runs": runs[1:], "scores": scores[1:]}


def report(results: dict[str, dict], size: int) -> None:
    print(f"\n{size} notebooks on {CORES} cores. Every score is the expected one.")
    print(f"{'':24}{'wall s':>9}{'CPU s':>9}{'CPU s/notebook':>16}{'other CPU s':>13}")
    medians = {}
    for tool, result in results.items():
        runs = result["runs"]
        medians[tool] = median = Timing(
            **{name: statistics.median(timing[name] for timing in runs) for name in runs[0]}
        )
        walls = [timing["wall"] for timing in runs]
        spread = f"  median of {len(runs)}; wall {min(walls):.2f} to {max(walls):.2f} s"
        print(
            f"{result['label']:24}{median.wall:9.2f}{median.cpu:9.2f}{median.cpu / size:16.3f}"
            f"{median.other_cpu:13.2f}{spread if len(runs) > 1 else ''}"
        )
    if any(median.other_cpu > 0.1 * CORES * median.wall for median in medians.values()):
        print("Other work took over a tenth of the machine: these wall times are not reliable.")
    if len(medians) == 1 + len(PEERS):
        us = medians.pop(US)
        faster = min(medians, key=lambda peer: medians[peer].wall)
        print(
            f"{US} is {medians[faster].wall / us.wall:.1f} times as fast as the faster peer, "
            f"{faster}, which takes {medians[faster].cpu / us.cpu:.1f} times the CPU."
        )


if __name__ == "__main__":
    main()
