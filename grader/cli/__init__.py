"""The `grader` command. Nothing heavy is imported here, so that --help answers at once."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        module = import_module(f"grader.cli.{options.pop('module')}")
        getattr(module, options.pop("command"))(**options)
        sys.stdout.flush()
    except UserError as error:
        print(f"grader: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `grader verify ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        advice = "Check the path, its permissions and the free disk space."
        print(f"grader: {place}{error.strerror or error}. {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\ngrader: stopped before it was finished.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="grader", description="Grade Jupyter homework in a sandbox. Try: grader demo"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(module: str, name: str, summary: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=summary, description=summary)
        parser.set_defaults(module=module)
        if name in ("grade", "verify", "release"):
            about = "a problem set's folder, or a name such as ps5"
            parser.add_argument("name", metavar="ASSIGNMENT", help=about)
        return parser

    demo = command("grading", "demo", "grade a generated class of 200 on problem set 5")
    demo.add_argument(
        "--out",
        type=Path,
        default=Path("demo-results"),
        metavar="DIR",
        help="where the class and its results go (default: %(default)s)",
    )

    grade = command("grading", "grade", "grade notebooks, folders or zips")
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

    new = command("authoring", "new", "start a problem set from a small working one")
    new.add_argument("name", metavar="NAME", help="its folder")

    verify = command("authoring", "verify", "prove that a problem set grades fairly")
    verify.add_argument(
        "--mutate", action="store_true", help="list changes to the solutions that keep full marks"
    )

    release = command("authoring", "release", "verify a problem set and write its notebook")
    release.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where the notebook and data go"
    )
    release.add_argument("--solutions", action="store_true", help="write the worked notebook")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)
