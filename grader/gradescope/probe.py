"""Nobody knows a container's kernel beforehand, so a run of our own tries its walls first."""

import os
from pathlib import Path

import numpy as np

from grader.errors import UserError
from grader.sandbox.host.launcher import SandboxError, Zygote
from grader.sandbox.host.notebook import Notebook
from grader.sandbox.host.warm_parent import WarmParent
from grader.submission import Cell

SHARED_FOLDERS = "tmp", "var/tmp", "dev/shm", "run/lock"
PROBE = """
import os, socket, time

def can(action, *arguments):
    try:
        return action(*arguments) is not False
    except OSError:
        return False

faults = [f"can read {path}" for path in closed if can(os.open, path, os.O_RDONLY)]
faults += [f"cannot read {path}" for path in needed if not can(os.open, path, os.O_RDONLY)]
faults += [f"can write in {path}" for path in shared if can(os.access, path, os.W_OK)]
faults += ["can open a socket"] * can(socket.socket)
faults += ["can signal the judge"] * can(os.kill, judge, 0)
faults += ["is root"] * (0 in (*os.getresuid(), *os.getresgid(), *os.getgroups()))
while time.process_time() < 0.03:
    pass
print("; it ".join(faults) or "confined", end="")
"""


def prove_confinement(zygote: Zygote, root: Path) -> None:
    """Raises UserError unless student code would be confined, timed and able to import."""
    closed = [root / "autograder", *(root / "autograder").iterdir()]
    given = {
        "judge": os.getpid(),
        "closed": [*map(str, closed), *(f"/proc/{os.getpid()}/{p}" for p in ("mem", "environ"))],
        "needed": [os.__file__, np.__file__],
        "shared": [str(root / folder) for folder in SHARED_FOLDERS],
    }
    parent = WarmParent(zygote)
    try:
        notebook = Notebook(parent, f"globals().update({given!r})", [Cell("code", PROBE)], {})
        supervisor, transcript = notebook.run()
        is_timed = supervisor.tree.cpu_seconds() > 0
        supervisor.close()
        found = "".join(output.content for output in transcript.outputs[1]) or "did not answer"
    except SandboxError as error:
        found, is_timed = f"did not start ({error})", True
    finally:
        parent.close()
    if found != "confined" or not is_timed:
        raise UserError(
            f"No student code was run, because a trial run {found if is_timed else 'was not timed'}"
            ". Use Gradescope's default base image, or download the submissions for `grader grade`."
        )
