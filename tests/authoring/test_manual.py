"""The tutorial, followed as a reader would."""

import csv

from tests.manual import follow


def test_the_tutorial(tmp_path):
    follow("authoring.md", tmp_path)
    with open(tmp_path / "results/grades.csv", encoding="utf-8") as file:
        rows = [list(row.values())[:4] for row in csv.DictReader(file)]
    assert rows == [["untouched", "0", "10", "graded"], ["worked", "10", "10", "graded"]]
    assert "holds no answers" in (tmp_path / "results/untouched/report.html").read_text()
