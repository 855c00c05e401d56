import io
import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import UserError
from grader.intake import Source
from grader.lms.downloads import HandIn, find_hand_ins
from grader.lms.matching import match, participants
from grader.lms.roster import Enrolment
from grader.lms.times import Worksheet, read_times
from grader.lms.uploads import canvas_gradebook, feedback_names, feedback_zip, moodle_worksheet
from tests import lms_files as lms
from tests.lms.importers import Canvas, Moodle, canvas_recipient, moodle_recipient

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 5, 12, tzinfo=UTC)
PEOPLE = lms.students(4, team_size=2)
WORKS = [lms.Work(p, {"a.py": b"", "hw.ipynb": b"{}"}, datetime(2027, 3, 1, 9)) for p in PEOPLE]
SHEET = Worksheet("Identifier", "Grade", "Last modified (grade)", 100)
seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize("language", ["en", "de"])
def test_moodle_takes_grades_and_a_regrade_and_keeps_its_comments(language):
    times = read_times("w.csv", lms.moodle_grading_worksheet(WORKS, language, maximum=20), ZONE)
    cells = [cell for _, cell in participants(times, PEOPLE)]
    moodle = Moodle({401, 402, 403, 404}, language, 20, comments={401: "Well argued."})

    def upload(points, now):
        moodle.upload(
            moodle_worksheet(times.worksheet, zip(cells, points, strict=True), 30, now), now
        )

    upload([30, 0, 10, 11.25], NOW)
    assert moodle.grades == {401: 20, 402: 0, 403: 6.66667, 404: 7.5}
    upload([15, 3, 10, 0], (NOW + timedelta(days=2)).astimezone(ZONE))
    assert moodle.grades == {401: 10, 402: 2, 403: 6.66667, 404: 0}
    assert moodle.comments == {401: "Well argued."}


def test_the_model_of_moodle_skips_a_regrade_with_its_own_date():
    moodle = Moodle({1}, grades={1: 5}, changed={1: NOW.timestamp()})
    moodle.upload(b"Identifier,Grade,Last modified (grade)\nParticipant 1,7,-\n", NOW)
    assert moodle.grades == {1: 5}


@seeded
@given(st.floats(0, 1), st.floats(0.01, 1000), st.integers(1, 10_000))
def test_moodle_never_skips_a_grade(share, out_of, maximum):
    moodle = Moodle({1}, maximum=maximum)
    grades = [("Participant 1", share * out_of)]
    moodle.upload(moodle_worksheet(replace(SHEET, maximum=maximum), grades, out_of, NOW), NOW)
    assert moodle.grades[1] == pytest.approx(share * maximum, abs=1e-5)


@pytest.mark.parametrize("points", [-1, 10.5])
def test_a_grade_that_moodle_would_skip_is_refused(points):
    with pytest.raises(UserError, match=f"Participant 1 has {points} of 10"):
        moodle_worksheet(SHEET, [("Participant 1", points)], 10, NOW)


def test_a_scale_is_refused():
    times = read_times("w.csv", lms.moodle_grading_worksheet(WORKS, maximum=["1", "2"]), ZONE)
    with pytest.raises(UserError, match="scale"):
        moodle_worksheet(times.worksheet, [], 10, NOW)


@pytest.mark.parametrize("column", ["Sheet 1", "Renamed (345)"])
def test_canvas_takes_grades_by_any_id_and_a_regrade(column):
    canvas = Canvas(PEOPLE, {345: "Sheet 1"})
    a, b, c, d = PEOPLE
    known = [
        a,
        Enrolment("B", student_id=b.student_id),
        Enrolment("C", login=c.login),
        Enrolment(d.name),
    ]
    canvas.upload(canvas_gradebook(column, zip(known, [7.5, 0, "EX", 1200.25], strict=True)))
    canvas.upload(canvas_gradebook(column, [(a, 9)]))
    assert canvas.grades == {"5001": 9, "5002": 0, "5003": "EX", "5004": 1200.25}
    assert canvas.points_possible == 10


def test_canvas_is_not_left_to_choose_between_namesakes():
    twins = [replace(person, name="Student Twin") for person in PEOPLE[:2]]
    canvas = Canvas(twins, {1: "S"})
    canvas.upload(canvas_gradebook("S", [(Enrolment(p.name, p.email), 1) for p in twins]))
    assert canvas.grades == {} and len(canvas.asked_about) == 2


@pytest.mark.parametrize("column", ["", "Section", "Sheet 1 Final Score"])
def test_a_column_that_canvas_would_drop_is_refused(column):
    with pytest.raises(UserError, match="would not take"):
        canvas_gradebook(column, [])


def feedback(tmp_path, download):
    (tmp_path / "d.zip").write_bytes(download)
    matches = match(find_hand_ins([tmp_path / "d.zip"]), None, PEOPLE)
    file = io.BytesIO()
    feedback_zip(
        ((name, m.hand_in.number.encode()) for m in matches for name in m.feedback_names), file
    )
    archive = zipfile.ZipFile(file)
    return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("layout", ["folders", "old folders", "flat"])
@pytest.mark.parametrize("groups", [False, True])
def test_moodle_gives_each_report_to_its_author(tmp_path, layout, groups):
    numbers = {401, 402} if groups and layout != "old folders" else {401, 402, 403, 404}
    reports = feedback(tmp_path, lms.moodle_zip(WORKS, layout, groups))
    received = {moodle_recipient(name, numbers): int(text) for name, text in reports.items()}
    assert received == {(number, "report.html"): number for number in numbers}


@pytest.mark.parametrize("anonymous", [False, True])
def test_canvas_gives_each_report_to_its_author(tmp_path, anonymous):
    works = [replace(work, is_late=True) for work in WORKS]
    reports = feedback(tmp_path, lms.canvas_zip(works, anonymous=anonymous, attempt=1))
    owned = {
        lms.anonymous_id(p) if anonymous else p.canvas_id: [lms.attachment_id(p, 1, 1)]
        for p in PEOPLE
    }
    received = {canvas_recipient(name, owned): text for name, text in reports.items()}
    assert received == {owner: owner for owner in owned}


@seeded
@given(st.text() | st.sampled_from(["7", "team_1", "anon", "a_2_assignsubmission_file_", "../.."]))
def test_no_name_sends_a_report_astray(name):
    (entry,) = feedback_names(HandIn(Source("s", ()), "moodle", name, "412"))
    assert moodle_recipient(entry, range(1000)) == (412, "report.html") and entry.count("/") == 1
    (entry,) = feedback_names(HandIn(Source("s", ()), "canvas", name, "88", "901"))
    assert canvas_recipient(entry, {"88": [901]}) == "88"
