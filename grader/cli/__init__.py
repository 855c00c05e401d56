"""The `grader` command. Nothing heavy is imported here, so that --help answers at once."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword

from grader.cli.arguments import parser
from grader.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    # Each worker has one core, and sums that do not depend on how many the machine has.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    gc.set_threshold(50_000)  # at the default, imports spend a sixth of their time in collections
    atexit.register(gc.freeze)  # or a command ends with one more, over every module
    for name in "SIGTERM", "SIGHUP":  # clean up as after Ctrl-C, except under nohup
        if hasattr(signal, name) and signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        module = import_module(f"grader.cli.{options.pop('module')}")
        command = options.pop("command")
        getattr(module, f"{command}_" if iskeyword(command) else command)(**options)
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
