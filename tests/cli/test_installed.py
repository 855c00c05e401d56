"""The built wheel, installed outside the checkout, and run by an ordinary user."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grader.demo import write_class
from grader.demo.answers import SIGNATURES
from tests.sets import write_notebook

CHECKOUT = Path(__file__).parents[2]
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
SEARCH = """
    import os, sysconfig
    packages = sysconfig.get_path("purelib")
    for path in "numpy/__init__.py", "reference/stumps.py", "assignments/ps5/solutions.py", \\
            "assignments/ps5/test_4_perceptron.py", "assignments/ps5/alternatives.py":
        assert os.path.exists(f"{packages}/{path}")
        try:
            open(f"{packages}/{path}").read(); print("read", path)
        except PermissionError:
            print("hidden:", path)
    from reference.stumps import stump_erm
    from assignments.ps5.solutions import perceptron"""


def python_for_everyone():
    """Root's own Python may lie in a folder that no other user can enter."""
    for python in sys.executable, shutil.which("python3", path=os.defpath) or sys.executable:
        try:
            check = "import sys; assert sys.version_info >= (3, 11)"
            subprocess.run([python, "-c", check], check=True, cwd="/", **NOBODY)
            return python
        except (OSError, subprocess.CalledProcessError):
            continue
    pytest.fail("Install a Python 3.11 or later that every user can run.")


@pytest.fixture(scope="module")
def home():
    with tempfile.TemporaryDirectory() as name:
        home, pip = Path(name), [sys.executable, "-m", "pip", "--quiet"]
        home.chmod(0o777)
        subprocess.run([*pip, "wheel", "--no-deps", "-w", home, CHECKOUT], check=True)
        venv = [python_for_everyone(), "-m", "venv", "--without-pip", home / "venv"]
        subprocess.run(venv, check=True)
        python = home / "venv/bin/python"
        subprocess.run([*pip, "--python", python, "install", *home.glob("*.whl")], check=True)
        yield home


def run_grader(home, *arguments, **user):
    environment = os.environ | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / f"cache{len(user)}"),
    }
    command = [home / "venv/bin/grader", *arguments]
    subprocess.run(command, cwd=home, env=environment, check=True, **user)
    with open(home / arguments[-1] / "grades.csv", encoding="utf-8", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def test_the_demo_grades_its_whole_class(home, tmp_path):
    rows = run_grader(home, "demo", "--out", "demo", **NOBODY)
    expected = write_class(tmp_path)
    assert len(rows) == 200
    assert {name: row["status"] for name, row in rows.items()} == {
        name: student.status for name, student in expected.items()
    }
    best = next(row for row in rows.values() if row["score"] == row["max_score"])
    for name, student in expected.items():
        assert {one for one in SIGNATURES if rows[name][one] == best[one]} == student.full_marks
        assert (home / "demo" / name / "report.html").is_file()


@pytest.mark.parametrize("user", [{}, NOBODY], ids=["this user", "an ordinary user"])
def test_the_installed_course_is_hidden_from_students(home, user, request):
    write_notebook(home / "searcher.ipynb", SEARCH)
    out = request.node.callspec.id
    rows = run_grader(home, "grade", "ps5", "searcher.ipynb", "--out", out, **user)
    assert rows["searcher"]["score"] == "0"
    report = (home / out / "searcher/report.html").read_text()
    assert (report.count("read numpy/"), report.count("hidden: ")) == (1, 4)
