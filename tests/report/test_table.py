import csv
import re
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.report import write_grades
from grader.result import Grade
from grader.submission import Flag

GRADE = Grade("student-017", "graded", 2.5, 10.0, {"a": 2.0, "b": 0.5}, [])


def rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_columns_and_numbers(tmp_path):
    write_grades([GRADE], ["a", "b"], tmp_path / "grades.csv")
    assert (tmp_path / "grades.csv").read_bytes().splitlines() == [
        b"submission,score,max_score,status,a,b,reason",
        b"student-017,2.5,10,graded,2,0.5,",
    ]


@pytest.mark.parametrize("status", ["unreadable", "error"])
def test_no_score_is_empty_and_zero_is_zero(tmp_path, status):
    unscored = Grade("Voß", status, None, 10, {"a": 0}, [Flag("It is a PDF.", "Try again.")])
    zero = replace(GRADE, score=0.0, by_exercise={"a": 0.0})
    write_grades([unscored, zero], ["a"], tmp_path / "grades.csv")
    assert [list(row.values()) for row in rows(tmp_path / "grades.csv")] == [
        ["Voß", "", "10", status, "", "It is a PDF."],
        ["student-017", "0", "10", "graded", "0", ""],
    ]


def test_an_exercise_cannot_shadow_a_column(tmp_path):
    write_grades([replace(GRADE, by_exercise={"score": 1})], ["score"], tmp_path / "grades.csv")
    [row] = rows(tmp_path / "grades.csv")
    assert (row["score"], row["score (exercise)"]) == ("2.5", "1")


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.sampled_from("=+-@;,\"' \t\r\n\0\ud800a")))
@example("x;=1+1")
@example("x" * 200_000)
def test_no_text_starts_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "formulas.csv"
    write_grades([replace(GRADE, submission=text, flags=[Flag(text, "")])], [text], path)
    for delimiter in ",;\t":
        with open(path, encoding="utf-8", newline="") as file:
            table = list(csv.reader(file, delimiter=delimiter))
        assert not [cell for row in table for cell in row if re.match(r"\s*[-+=@]", cell)]
    assert len(rows(path)) == 1


def test_a_failed_write_keeps_the_old_table(tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "grades.csv"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(OSError):
        write_grades([GRADE], [], path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
