from dataclasses import dataclass

import pytest

from grader.lms.directory import Directory
from grader.lms.roster import Enrolment
from tests import lms_files as lms

PEOPLE = {
    "a": Enrolment("Prüfling Groß", "a@example.edu", "0012345", "pgross", "88"),
    "twin": Enrolment("Student Twin", "t1@example.edu", "777"),
    "other twin": Enrolment("Student Twin", "t2@example.edu", "2"),
    "17": Enrolment("Student 017", login="final"),
    "unpadded": Enrolment("Alpha Beta", student_id="4444"),
    "reversed": Enrolment("Beta Alpha", student_id="055"),
    "longer": Enrolment("Zweiter Prüfling Groß", student_id="0055"),
}
DIRECTORY = Directory(list(PEOPLE.values()))


@pytest.mark.parametrize(
    ("given", "who"),
    [
        ({"email": " A@Example.EDU", "name": "Student 017"}, "a"),
        ({"login": "PGROSS"}, "a"),
        ({"canvas_id": "88", "email": "new@example.edu"}, "a"),
        ({"student_id": "12345"}, "a"),
        ({"student_id": "004444"}, "unpadded"),
        ({"student_id": "055"}, "reversed"),
        ({"student_id": "55"}, None),
        ({"student_id": "012345"}, None),
        ({"student_id": "88"}, None),
        ({"name": "GROSS,  pru\u0308fling"}, "a"),
        ({"name": "Alpha Beta"}, "unpadded"),
        ({"canvas_name": "alphabeta"}, "reversed"),
        ({"name": "Prufling Groß"}, None),
        ({"name": "Groß"}, None),
        ({"name": "Student Twin"}, None),
        ({"name": "Student Twin", "student_id": "777"}, "twin"),
        ({"name": "Prüfling Groß", "email": "stranger@example.edu"}, None),
        ({"name": "Student 017", "email": "new@example.edu"}, "17"),
        ({"email": "a@example.edu", "student_id": "777"}, None),
        ({}, None),
    ],
)
def test_find(given, who):
    assert DIRECTORY.find(**given) is PEOPLE.get(who)


@pytest.mark.parametrize(
    ("who", "texts"),
    [
        ("a", "88|12345|A@example.edu|pgross|Groß, Prüfling|prüfling_gross|gross_prüfling_hw2"),
        ("a", "0012345_hw2|12345_perceptron|HW 2 PrüflingGroß (1)|a@example.edu_hw2"),
        ("17", "hw2-student-017|student017|student-017_perceptron"),
        ("longer", "zweiter_prüfling_groß_hw2"),
        ("unpadded", "Alpha Beta"),
        (None, "|hw2|ps_2|hw2_final|hw_88|student_twin|student-0171|alpha_beta|groß"),
        (None, "dritter_prüfling_groß|0012345_student-017|0012345_student_twin|stranger_4444"),
    ],
)
def test_lookup(who, texts):
    found = {text: DIRECTORY.lookup(text) for text in texts.split("|")}
    assert found == dict.fromkeys(found, PEOPLE.get(who))


def test_everyone_in_a_class_is_found_as_themselves_and_no_stranger_is():
    everyone = lms.students(1200)
    directory = Directory(everyone[::2])
    for n, person in enumerate(everyone):
        for text in person.name, person.email, f"hw2_{person.student_id}", f"{person.login} v2":
            assert directory.lookup(text) is (None if n % 2 else person)


def test_people_need_not_be_hashable():
    @dataclass
    class Record:
        name: str
        email = student_id = login = canvas_id = groups = team_name = ""

    record = Record("Student 001")
    assert Directory([record]).lookup("student-001") is record
