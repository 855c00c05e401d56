"""An imported set is a set like any other: in the service, and on Gradescope."""

import os
import tempfile
from pathlib import Path

import pytest

from tests import courses
from tests.gradescope.container import Container
from tests.importing.peer_files import answer, code, graded, text, write
from tests.service import running

# isort: split
from grader.assignment import load_assignment
from grader.cli import main
from grader.course.models import Release

SQUARE = "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
CHECKS = (
    "assert square(1) == 1\n### BEGIN HIDDEN TESTS\nassert square(7) == 49\n### END HIDDEN TESTS"
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("imported") / "course"
    courses.make_course(root)
    cells = text("Square it."), code("import math"), answer("f", SQUARE), graded("t", CHECKS, 2)
    source = write(root.parent / "source/squares.ipynb", *cells)
    assert main(["import", "nbgrader", str(source), "--out", f"{root}/assignments/squares"]) == 0
    return root


def answered(handout, body):
    return handout.replace(b"raise NotImplementedError()", body)


def test_the_service_releases_and_grades_it(root):
    running.open_set("squares")
    with running.Service(root, "--workers", "1") as service:
        assert not running.done("release", "squares").error
        handout = Release.objects.get().handout
        assert b"49" not in handout
        bodies = enumerate([b"return x ** 2", b"return x"], 1)
        numbers = [service.upload(n, answered(handout, body), "squares") for n, body in bodies]
        assert [sum(scores.values()) for scores in running.graded(numbers)] == [2, 0]


@pytest.mark.skipif(os.geteuid() != 0, reason="Gradescope's scripts run as root")
def test_gradescope_grades_it(root, tmp_path):
    folder = str(root / "assignments/squares")
    assert main(["export", "gradescope", folder, "--out", str(tmp_path)]) == 0
    assert main(["release", folder, "--out", str(tmp_path / "out")]) == 0
    work = answered((tmp_path / "out/squares.ipynb").read_bytes(), b"return x ** 2")
    with tempfile.TemporaryDirectory() as place:
        container = Container(Path(place).resolve(), tmp_path / "squares-autograder.zip")
        (container.fresh_submission() / "hw.ipynb").write_bytes(work)
        assert container.grade()[0]["score"] == 2


def test_its_tests_are_part_of_its_version(root):
    before = load_assignment(folder := root / "assignments/squares").fingerprint
    problem = folder / "problem.ipynb"
    problem.write_text(problem.read_text().replace("square(7) == 49", "square(8) == 64"))
    assert load_assignment(folder).fingerprint != before
