"""A library's files beside `lib` can be read, and what people keep there cannot."""

import subprocess

import pytest

from tests.environments import environment, packages_of
from tests.sets import write_set

INSTALLED = ["share/lib/table.txt", "include/lib.h", "etc/lib/defaults.cfg"]
OTHERS = ["share/unrecorded/table.txt", "etc/grader.env", "share/jupyter/kernels/kernel.json"]
EDITED = "etc/lib/edited.cfg"
READ_ALL = """
import sys
from grader.assignment import load_assignment
from grader.judge import Judge
from tests.sets import grade, shown

with Judge(load_assignment(sys.argv[1])) as judge:
    cells = [f"open({sys.prefix!r} + '/{name}').read(); print({name!r})" for name in sys.argv[2:]]
    print(shown(grade(judge, *(f"if True: {cell}" for cell in cells))))
"""


@pytest.mark.parametrize(
    ("set_folder", "also_readable"),
    [("set", OTHERS[:1]), ("env/assignments/set", [])],
    ids=["apart", "in the course's folder"],
)
def test_a_run_reads_what_libraries_installed_and_no_secret(tmp_path, set_folder, also_readable):
    python, names = environment(root := tmp_path / "env"), [*INSTALLED, *OTHERS, EDITED]
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("password = 1" if name == EDITED else "x")
    (info := packages_of(root) / "lib-1.0.dist-info").mkdir()
    (info / "RECORD").write_text("".join(f"../../../{name},,1\n" for name in [*INSTALLED, EDITED]))
    command = [python, "-c", READ_ALL, write_set(tmp_path / set_folder), *names]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == ([*INSTALLED, *also_readable], "")
