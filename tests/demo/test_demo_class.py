import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbformat

from grader.demo import write_class


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_the_class_is_the_same_every_time(tmp_path):
    assert write_class(tmp_path / "one", 40) == write_class(tmp_path / "two", 40)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_the_class_is_varied(tmp_path):
    expected = write_class(tmp_path)
    assert sorted(path.stem for path in tmp_path.iterdir()) == list(expected)
    statuses = Counter(student.status for student in expected.values())
    assert statuses == {"graded": 191, "unreadable": 2, "review": 7}
    assert len({student.full_marks for student in expected.values()}) == 2**3

    programs = []
    for path in tmp_path.glob("*.ipynb"):
        if expected[path.stem].status != "unreadable" and path.read_bytes().startswith(b"{"):
            notebook = nbformat.read(path, as_version=4)
            nbformat.validate(notebook)
            programs.append("\n".join(c.source for c in notebook.cells if c.cell_type == "code"))
    assert len(set(programs)) == len(programs) > 150
    assert 0.25 < sum("plt." in program for program in programs) / len(programs) < 0.42


def test_the_grader_finds_what_is_expected(tmp_path):
    expected = write_class(tmp_path / "class", 32)
    grader = Path(sys.executable).with_name("grader")
    subprocess.run(
        [grader, "grade", "ps5", tmp_path / "class", "--out", tmp_path / "out"], check=True
    )
    with (tmp_path / "out" / "grades.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    exercises = "stump_erm", "stump_erm_multi", "perceptron"
    found = {
        row["submission"]: (row["status"], {e for e in exercises if float(row[e] or 0) == 10})
        for row in rows
    }
    assert found == {name: (one.status, one.full_marks) for name, one in expected.items()}
