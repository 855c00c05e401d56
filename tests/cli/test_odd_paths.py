"""No character in a folder's name means anything to the grader."""

import json
import subprocess
import sys

from tests.courses import make_course, notebook
from tests.service.running import GRADER, Service, done, graded, open_set
from tests.sets import DOUBLE, TOTAL, write_notebook, write_set

ODD = "Course [2027] a::b *?#%41 $HOME 'é\"λ"
FILES = {"solutions.py": f"import numpy as np\n{TOTAL}\n{DOUBLE}", "data/x [1].csv": "1"}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_set_is_tested_released_exported_and_graded(tmp_path):
    name, root = f"{ODD}/q {ODD}", tmp_path / ODD
    folder = write_set(tmp_path / name, files=FILES | {"conftest.py": ""})
    pytest = sys.executable, "-m", "pytest", "-q"
    assert "3 passed" in run(folder, *pytest)
    assert "3 passed" in run(tmp_path, *pytest, name)
    assert "1 passed" in run(tmp_path, *pytest, f"{name}/test_set.py::test_total[5]")
    run(tmp_path, GRADER, "release", name, "--out", root / f"handout {ODD}")
    assert json.loads((root / f"handout {ODD}/q {ODD}.ipynb").read_text())["cells"]
    assert (root / f"handout {ODD}/data/x [1].csv").exists()
    run(tmp_path, GRADER, "export", "gradescope", name, "--out", root / f"zip {ODD}")
    write_notebook(root / f"class {ODD}/work [1].ipynb", TOTAL, DOUBLE)
    run(root, GRADER, "grade", folder, f"class {ODD}", "--out", f"out {ODD}")
    assert ",3," in (root / f"out {ODD}/grades.csv").read_text()


def test_a_course_is_served_graded_and_backed_up(tmp_path):
    root = make_course(tmp_path / ODD, due={}).root
    open_set("ps1")
    with Service(root, "--workers", "1") as service:  # whose temporary folder is odd too
        assert graded([service.upload(1, notebook(TOTAL, DOUBLE))]) == [{"total": 2, "double": 1}]
        release = done("release", "ps1")
        assert not release.error and not any(problems for _, problems in release.claims)
    write_notebook(root / f"class {ODD}/student-002@example.edu.ipynb", TOTAL)
    assert "1 new submission" in run(root, GRADER, "grade", "ps1", f"class {ODD}")
    run(root, GRADER, "backup", f"{ODD}.zip")
    run(root, GRADER, "restore", f"{ODD}.zip", f"../again {ODD}")
    assert "up to date" in run(tmp_path / f"again {ODD}", GRADER, "regrade", "ps1")
