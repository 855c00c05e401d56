"""The `grader` command. Nothing heavy is imported here, so that --help answers at once."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from grader.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    # Each worker has one core, and sums that do not depend on how many the machine has.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    gc.set_threshold(50_000)  # at the default, imports spend a sixth of their time in collections
    for name in "SIGTERM", "SIGHUP":  # clean up as after Ctrl-C, except under nohup
        if hasattr(signal, name) and signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], signal.default_int_handler)
    try:
        from grader.cli import commands

        getattr(commands, options.pop("command"))(**options)
    except UserError as error:
        print(f"grader: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `grader grade ... | head`; the summary comes last
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        advice = "Check the path, its permissions and the free disk space."
        print(f"grader: {place}{error.strerror or error}. {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\ngrader: stopped before the class was finished.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="grader", description="Grade Jupyter homework in a sandbox. Try: grader demo"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    demo = command("demo", "grade a generated class of 200 on problem set 5")
    demo.add_argument(
        "--out",
        type=Path,
        default=Path("demo-results"),
        metavar="DIR",
        help="where the class and its results go (default: %(default)s)",
    )

    grade = command("grade", "grade notebooks, folders or zips")
    grade.add_argument(
        "name", metavar="ASSIGNMENT", help="a problem set's folder, or a name such as ps5"
    )
    grade.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="a submission, or a folder or zip in which each file or subfolder is one",
    )
    grade.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where grades and reports go"
    )
    grade.add_argument(
        "--workers", type=_positive, metavar="N", help="how many at once (default: one per core)"
    )
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)
