"""The TA's guide, on the bundled course."""

import tomllib
from datetime import datetime

import openpyxl

from grader.demo import write_class
from tests import lms_files
from tests.lms_files import Work
from tests.manual import follow


def test_the_guide(tmp_path):
    write_class(tmp_path / "demo", 2)
    first, second = (path.read_bytes() for path in sorted((tmp_path / "demo").iterdir()))
    people = lms_files.students(6)
    works = [
        Work(people[0], {"ps5.ipynb": first}, datetime(2025, 6, 16, 0, 0)),
        Work(people[1]),
        Work(people[2], {"ps5.ipynb": b"%PDF-1.7"}, datetime(2025, 6, 15, 12, 0)),
        Work(people[3], {"ps5.ipynb": second}, datetime(2025, 6, 20, 12, 0)),
        *map(Work, people[4:]),
    ]
    (tmp_path / "participants.csv").write_bytes(lms_files.moodle_participants(people, "de"))
    (tmp_path / "worksheet.csv").write_bytes(lms_files.moodle_grading_worksheet(works, "de"))
    (tmp_path / "download.zip").write_bytes(lms_files.moodle_zip(works))

    printed = follow("course.md", tmp_path)

    working = printed["grader show 0012001"]
    for line in "Late days: 4 of 5", "1 day late: counts", "stump_erm: 9 of 10", "erm_cost: 2 of 3":
        assert line in working
    assert printed["grader regrade ps5"].startswith("0 would gain and 0 would lose")
    sheet = openpyxl.load_workbook(tmp_path / "staff/semester.xlsx").active
    assert [(row[1], row[5], row[6]) for row in sheet.values][1:] == [
        ("0012001", None, "pending"),
        ("0012002", None, "pending"),
        ("0012003", 0, "final"),
        ("0012004", None, "pending"),
        ("0012005", None, "excused"),
        ("0012006", None, "missing"),
    ]
    assert len((tmp_path / "upload/ps5-moodle-grades.csv").read_text().splitlines()) == 2
    settings = (tmp_path / "restored/assignments").glob("*/assignment.toml")
    assert len({tomllib.loads(path.read_text())["seed"] for path in settings}) == 8
