"""What belongs to a set: its fingerprint and its copies agree on that."""

import contextlib
import io
import zipfile
from functools import partial

import pytest

from grader.assignment import load_assignment
from grader.batch import snapshots
from grader.batch.pools import LocalPool
from grader.errors import UserError
from grader.gradescope.export import autograder_zip
from grader.judge import Judge
from grader.sandbox.host import scratch
from tests.sets import grade, write_set

START = "import os, sys\nfrom pathlib import Path\n"
TESTS = """
import pytest

@pytest.mark.exercise("answer")
def test_answer(student):
    from tools import ANSWER
    assert student.answer == ANSWER
"""
BYSTANDERS = {
    "../../reference/__init__.py": "",
    "../../course.toml": "",
    "../../data/secret.key": "",
    "../other/test_other.py": "",
    "../unused.py": "",
}


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("", "expected.json"),
        ("", "cases/3.npy"),
        ("open('.expected.json')", ".expected.json"),
        ("Path().glob('*.png')", "digit.png"),
        ("os.listdir('pictures')", "pictures/digit.png"),
        ("sys.path.append('../shared')", "../shared/tools.py"),
        ("sys.path.insert(0, str(Path(__file__).resolve().parents[2] / 'lib'))", "../../lib/a.py"),
        ("HERE = Path(__file__).parent\nopen(HERE / '..' / 'key.csv')", "../key.csv"),
        ("os.path.join(os.path.dirname(__file__), os.pardir, 'shared')", "../shared/a/b.txt"),
        ("open(os.path.dirname(os.path.abspath(__file__)) + '/../key.csv')", "../key.csv"),
        ("def case(n): return open(f'../cases/{n}.json')", "../cases/1.json"),
        ("glob.glob('../cases/*.json')", "../cases/1.json"),
        ("sys.path.append('..')\nimport tools", "../tools.py"),
        ("from common.tools import close", "../../common/tools.py"),
        ("from assignments import tools", "../tools.py"),
        ("open('../../../far/key.csv')", "../../../far/key.csv"),
        ("os.listdir('../../data'); open('../../data/iris.csv')", "../../data/iris.csv"),
    ],
)
def test_a_file_that_tests_can_use_counts_and_travels(tmp_path, code, file):
    files = BYSTANDERS | {"conftest.py": START + code, file: "1"}
    folder = write_set(tmp_path / "course/assignments/ps1", files=files)
    before = load_assignment(folder).fingerprint
    for name in BYSTANDERS.keys() - {"../../reference/__init__.py"}:
        (folder / name).write_text("# edited")
    assert load_assignment(folder).fingerprint == before
    (folder / file).write_text("2")
    original = load_assignment(folder)
    snapshot = snapshots.take(original, [])
    scratch.fill(tmp_path / "copy", snapshot.files)
    copy = load_assignment(tmp_path / "copy" / snapshot.place)
    assert (copy.folder / file).read_text() == "2" and len(snapshot.files) == 5
    assert copy.fingerprint == original.fingerprint != before


@pytest.mark.parametrize("file", ["problem.md", "README.md", "plot.png", "../figures/a.png"])
def test_what_only_people_read_travels_but_needs_no_regrade(tmp_path, file):
    files = {file: "", "problem.md": "![](../figures/a.png)"}
    folder = write_set(tmp_path / "assignments/ps1", files=files)

    def version():
        assignment = load_assignment(folder)
        return assignment.fingerprint, snapshots.take(assignment, []).key

    before = version()
    with open(folder / file, "a") as opened:
        opened.write("More.")
    assert version()[0] == before[0] and version()[1] != before[1]


def score_of(cell, judge):
    return grade(judge, cell).score


def test_a_worker_and_an_autograder_get_each_version_of_shared_code(tmp_path):
    conftest = f"{START}sys.path.append(str(Path(__file__).parent.parent / 'shared'))"
    with contextlib.closing(LocalPool(1)) as pool:
        for answer in 1, 2:
            files = {"conftest.py": conftest, "../shared/tools.py": "from deeper import ANSWER"}
            files |= {"../shared/deeper.py": f"ANSWER = {answer}"}
            assignment = load_assignment(write_set(tmp_path / "assignments/a", TESTS, files=files))
            task = partial(score_of, f"answer = {answer}")
            assert pool.submit(snapshots.take(assignment, []), task).result() == 1
    exported = zipfile.ZipFile(io.BytesIO(autograder_zip(assignment, 1)))
    assert exported.read("assignments/shared/deeper.py") == b"ANSWER = 2"


def test_code_that_no_copy_would_hold_is_refused_until_it_is_linked(tmp_path):
    conftest = f"{START}sys.path.append({str(tmp_path / 'far')!r})\nimport tools"
    files = {"conftest.py": conftest, "../far/tools.py": "ANSWER = 1"}
    folder = write_set(tmp_path / "set", TESTS, files=files)
    with pytest.raises(UserError, match=r"tools\.py, which is not part of the set"):
        Judge(load_assignment(folder))
    (folder / "far").symlink_to(tmp_path / "far")
    with Judge(load_assignment(folder)) as judge:
        assert grade(judge, "answer = 1").score == 1
