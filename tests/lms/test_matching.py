from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from grader.lms.downloads import find_hand_ins
from grader.lms.matching import match, participants
from grader.lms.roster import Enrolment
from grader.lms.times import read_times
from tests import lms_files as lms

PEOPLE = A, B, C, D = lms.students(4, team_size=2)
TWINS = [replace(person, name="Student Twin") for person in (A, B)]
TIME = datetime(2027, 3, 1, 9, 30)
INSTANT = TIME.replace(tzinfo=UTC)


def works(people=PEOPLE, **more):
    return [lms.Work(person, {"hw.ipynb": b"{}"}, TIME, **more) for person in people]


def times_in(content):
    return read_times("t.csv", content, ZoneInfo("UTC"))


@pytest.fixture
def matched(tmp_path):
    def run(download, times=None, people=PEOPLE):
        (tmp_path / "d.zip").write_bytes(download)
        matches = match(find_hand_ins([tmp_path / "d.zip"]), times and times_in(times), people)
        assert all(m.students or m.problem for m in matches)
        return matches

    return run


def outcome(matches):
    return [(m.students, m.time, m.problem) for m in matches]


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("blind", [False, True])
def test_the_worksheet_tells_namesakes_apart(matched, language, blind):
    sheet = lms.moodle_grading_worksheet(works(TWINS), language)
    matches = matched(lms.moodle_zip(works(TWINS), blind=blind), sheet, TWINS)
    assert outcome(matches) == [([twin], INSTANT, "") for twin in TWINS]


def test_without_a_worksheet_only_a_unique_name_matches_and_no_time_is_known(matched):
    quoted = replace(C, name="Student O'Three_X")
    matches = matched(lms.moodle_zip(works([*TWINS, quoted])), None, [TWINS[0], quoted])
    assert [(m.students, m.time) for m in matches] == [([quoted], None), ([], None), ([], None)]


def test_blind_marking_matches_no_one_but_has_a_time(matched):
    sheet = lms.moodle_grading_worksheet(works(), blind=True)
    for m in matched(lms.moodle_zip(works(), blind=True), sheet):
        assert (m.students, m.time) == ([], INSTANT) and "hides" in m.problem


def test_a_stranger_with_a_students_name_is_not_that_student(matched):
    stranger = works([replace(lms.student(9), name=A.name)])
    (m,) = matched(lms.moodle_zip(stranger), lms.moodle_grading_worksheet(stranger))
    assert m.students == [] and "roster" in m.problem


def test_namesakes_in_moodle_do_not_share_one_roster_entry(matched):
    sheet, roster = lms.moodle_grading_worksheet(works(TWINS)), [Enrolment("Student Twin")]
    assert [m.students for m in matched(lms.moodle_zip(works(TWINS)), sheet, roster)] == [[], []]
    assert participants(times_in(sheet), roster) == []


def test_another_assignments_worksheet_gives_no_time(matched):
    sheet = lms.moodle_grading_worksheet(works([replace(A, canvas_id="7000")]))
    (m,) = matched(lms.moodle_zip(works([A])), sheet)
    assert (m.students, m.time) == ([A], None) and "not in the worksheet" in m.problem


def test_a_draft_is_matched_and_reported(matched):
    drafts = works([A], is_draft=True)
    (m,) = matched(lms.moodle_zip(drafts), lms.moodle_grading_worksheet(drafts))
    assert (m.students, m.time) == ([A], INSTANT) and "draft" in m.problem


def test_a_groups_id_is_never_taken_for_a_participants(matched):
    download = lms.moodle_zip(works(), groups=True)
    sheet = lms.moodle_grading_worksheet(works(), groups=True)
    assert outcome(matched(download, sheet)) == [([A, B], INSTANT, ""), ([C, D], INSTANT, "")]
    no_teams = [replace(person, team_name="") for person in PEOPLE]
    matches = matched(download, lms.moodle_grading_worksheet(works()), no_teams)
    assert [(m.students, m.time) for m in matches] == [([], None)] * 2


def test_before_moodle_4_1_each_member_has_a_copy(matched):
    sheet = lms.moodle_grading_worksheet(works(), groups=True)
    matches = matched(lms.moodle_zip(works(), "old folders", groups=True), sheet)
    assert outcome(matches) == [([person], INSTANT, "") for person in PEOPLE]


def test_groups_come_from_the_roster_without_a_worksheet(matched):
    download = lms.moodle_zip(works(), groups=True)
    for people in PEOPLE, [replace(p, groups=f"Lab, {p.team_name}", team_name="") for p in PEOPLE]:
        assert [m.students for m in matched(download, None, people)] == [people[:2], people[2:]]


def test_a_member_who_is_not_on_the_roster_is_named(matched):
    sheet = lms.moodle_grading_worksheet(works(), groups=True)
    m, _ = matched(lms.moodle_zip(works(), groups=True), sheet, [A, C, D])
    assert m.students == [A] and B.name in m.problem


@pytest.mark.parametrize("size", [1, 2])
def test_the_default_group_is_matched_only_if_it_has_one_member(matched, size):
    alone = lms.students(size)
    sheet = lms.moodle_grading_worksheet(works(alone), groups=True)
    (m,) = matched(lms.moodle_zip(works(alone), groups=True), sheet, alone)
    assert (m.students, m.feedback_names) == (alone if size == 1 else [], [])


def test_canvas_by_id_or_else_by_name(matched):
    download, times = lms.canvas_zip(works(is_late=True)), lms.plain_times(works())
    for people in PEOPLE, [replace(person, canvas_id="") for person in PEOPLE]:
        assert outcome(matched(download, times, people)) == [([p], INSTANT, "") for p in people]
    others = [replace(person, canvas_id=f"9{person.canvas_id}") for person in PEOPLE]
    assert [m.students for m in matched(download, None, others)] == [[]] * 4
    twins = matched(lms.canvas_zip(works(TWINS)), None, [Enrolment("Student Twin")])
    assert [m.students for m in twins] == [[], []]


@pytest.mark.parametrize(
    ("download", "students", "problem"),
    [
        (lms.canvas_zip(works([A], is_late=True)), [A], "LATE"),
        (lms.canvas_zip(works([A, B]), groups=True), [A], "group"),
        (lms.canvas_zip(works([A]), anonymous=True), [], "anonymous"),
    ],
    ids=["late", "group", "anonymous"],
)
def test_what_staff_hear_of_canvas(matched, download, students, problem):
    (m,) = matched(download)
    assert (m.students, m.time) == (students, None) and problem in m.problem


def test_plain_files_and_a_table_that_names_people_in_any_way(matched):
    names = ["hw2_student-001", f"{B.student_id}_hw2", C.login, "who-knows"]
    table = [[A.email, TIME], [12002, TIME], [C.name, TIME], [C.login, "2027-03-09 9:00"]]
    table = lms.as_csv([["Student", "Time"], *table, ["who-knows", TIME]])
    matches = matched(lms.as_zip({f"{name}.ipynb": "" for name in names}), table)
    expected = [([B], INSTANT), ([A], INSTANT), ([C], None), ([], INSTANT)]
    assert [(m.students, m.time) for m in matches] == expected
    assert "several times" in matches[2].problem
    assert not any(m.feedback_names for m in matches)


def test_participants():
    sheet = times_in(lms.moodle_grading_worksheet(works(), "de"))
    assert participants(sheet, [B, A]) == [(A, "Teilnehmer/in401"), (B, "Teilnehmer/in402")]
    assert participants(times_in(lms.plain_times(works())), PEOPLE) == []
