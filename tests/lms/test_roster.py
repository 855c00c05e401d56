import csv
from dataclasses import replace

import pytest

from grader.errors import UserError
from grader.lms.roster import Enrolment, read_roster
from grader.lms.tables import table_bytes
from tests import lms_files as lms

PEOPLE = lms.students(3, team_size=2)
WORKS = [lms.Work(person) for person in PEOPLE]
ACCENTED = [
    Enrolment("Prüfling Größe", student_id="007"),
    Enrolment("Übungs Schüler", student_id="08"),
]


def read(text):
    return read_roster("r.csv", text.encode())


def only(*fields):
    return [Enrolment(p.name, **{field: getattr(p, field) for field in fields}) for p in PEOPLE]


@pytest.mark.parametrize("language", ["en", "de"])
def test_moodles_files(language):
    expected = only("email", "student_id")
    expected = [
        replace(e, groups=f"{p.groups}, {p.team_name}")
        for e, p in zip(expected, PEOPLE, strict=True)
    ]
    assert read_roster("p.csv", lms.moodle_participants(PEOPLE, language)) == expected
    assert read_roster("w.csv", lms.moodle_grading_worksheet(WORKS, language)) == only("email")


def test_moodles_grade_export():
    text = (
        '"First name",Surname,"ID number",Institution,Department,"Email address",'
        '"Assignment: Sheet 1 (Real)","Last downloaded from this course"\n'
        "Student,001,007,,,s@example.edu,-,1800000000\n"
    )
    assert read(text) == [Enrolment("Student 001", "s@example.edu", "007")]


def test_canvass_files():
    ids = "student_id", "login", "canvas_id", "groups"
    for separator in ",;":
        assert read_roster("g.csv", lms.canvas_export(PEOPLE, separator=separator)) == only(*ids)
    assert read_roster("g.csv", lms.canvas_groups(PEOPLE)) == only(*ids, "team_name")
    text = "LastName,FirstName,ID,SIS Login ID,Section\nPoints Possible,,,,\n001,Student,5,s,A\n"
    assert read(text) == [Enrolment("Student 001", login="s", canvas_id="5", groups="A")]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_as_a_person_saves_it(separator, encoding):
    rows = [["Kurs, Winter; 2027"], [], ["MATRIKEL-NR.", " name ", "Vorname"], ["", "", ""]]
    rows += [[p.student_id, *reversed(p.name.split())] for p in ACCENTED]
    assert read_roster("r.csv", lms.as_csv(rows, separator, encoding)) == ACCENTED


def test_xlsx():
    rows = csv.reader(lms.plain_roster(PEOPLE).decode("utf-8-sig").splitlines())
    expected = only("email", "student_id", "groups", "team_name")
    assert read_roster("r.xlsx", table_bytes(rows, "xlsx")) == expected


@pytest.mark.parametrize(
    ("text", "person"),
    [
        ("Name\n001, Student\n", Enrolment("Student 001")),
        ("Name,First name\nStudent 001,Student\n", Enrolment("Student 001")),
        ("Name,Email\nTotal 2,t@x\n", Enrolment("Total 2", "t@x")),
        ("ID\n007\n", Enrolment("007", student_id="007")),
        ("Email,Name\ns@example.edu,\n", Enrolment("s@example.edu", "s@example.edu")),
        ('Name,ID\nA,="007"\nTotal: 1,\n', Enrolment("A", student_id="007")),
        ("Name,ID\nA\xa0 B,12.0\nName,ID\n", Enrolment("A B", student_id="12")),
        ("Name,ID,Student ID\nA,1,007\n", Enrolment("A", student_id="007")),
        ("Name,ID,Section\nTest Student,1,X\n", Enrolment("Test Student", "", "1", groups="X")),
        ("Name,ID,Group\nA,1,X\nA,1,Y\n", Enrolment("A", student_id="1", groups="X, Y")),
    ],
)
def test_one_person(text, person):
    assert read(text) == [person]


def test_namesakes_with_ids_of_their_own_are_two_people():
    assert [person.student_id for person in read("Name,ID\nA,1\nA,2\n")] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Name,ID\nA,1\n\nB,1\n", "line 4: `1` is also on line 2, for A"),
        ("Name,ID,Email\nA,1,a@x\nA,2,A@X\n", "line 3: `A@X` is also on line 2"),
        ("Name,ID,Team\nA,1,X\nA,1,Y\n", "line 3: `1` is also on line 2"),
        ("Name\nA\nA\n", "line 3: `A` is also on line 2"),
        ("Name,Team\nA,X\n,Y\n", "line 3: `Y` has no name or id"),
        ("Name;ID\nA;1,23457E+11\n", r"line 2: `1,23457E\+11` .* as text"),
        ("Name,Email\nA,007\n", "line 2: `007` is not an e-mail address"),
        ("Team,Group\nX,Y\n", "line 1: `Team, Group` does not say who"),
        ("Name,ID\n", "has no rows"),
        ("Name,ID\nTotal,\n", "lists no one"),
        ("Name\nA\n```\n", "line 3: .* has no name"),
        ("Name\n" + "A" * 1001, "over 1,000 characters"),
    ],
    ids=range(12),
)
def test_refusals(text, message):
    with pytest.raises(UserError, match=f"^r.csv.*{message}"):
        read(text)
