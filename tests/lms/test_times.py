import json
from dataclasses import asdict
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import UserError
from grader.lms.roster import Enrolment
from grader.lms.times import Row, Worksheet, read_times
from tests import lms_files as lms

ZONE = ZoneInfo("Europe/Berlin")
A, B, C = lms.students(3)
WORKS = [
    lms.Work(A, time=datetime(2027, 3, 3, 0, 5), text='Two\n"lines"' + "x" * 200_000),
    lms.Work(B, time=datetime(2027, 7, 1, 12, 0), is_draft=True),
    lms.Work(C),
]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def column(*cells):
    content = lms.as_csv([["Who", "When"], *enumerate(cells)])
    return [row.time for row in read_times("t.csv", content, ZONE).rows]


@pytest.mark.parametrize("language", ["en", "de"])
def test_worksheet(language):
    times = read_times("w.csv", lms.moodle_grading_worksheet(WORKS, language, 12.5), ZONE)
    prefix, headers = lms.PARTICIPANT[language], lms.WORKSHEET_HEADERS[language].split("|")
    assert times.rows == [
        Row(Enrolment(A.name, A.email), f"{prefix}401", utc("2027-03-02 23:05"), False),
        Row(Enrolment(B.name, B.email), f"{prefix}402", utc("2027-07-01 10:00"), True),
        Row(Enrolment(C.name, C.email), f"{prefix}403", None, False),
    ]
    stored = json.loads(json.dumps(asdict(times.worksheet)))
    assert Worksheet(**stored) == Worksheet(headers[0], headers[5], headers[10], 12.5)


@pytest.mark.parametrize(
    "header",
    ["Identifier", "Grade", "Maximum grade", "Last modified (submission)", "Last modified (grade)"],
)
def test_a_reworded_header_is_found_by_its_place(header):
    content = lms.moodle_grading_worksheet(WORKS).replace(header.encode() + b",", b"Reworded,", 1)
    times = read_times("w.csv", content, ZONE)
    needed = [
        "Reworded" if h == header else h for h in ("Identifier", "Grade", "Last modified (grade)")
    ]
    assert times.worksheet == Worksheet(*needed, 100)
    assert times.rows[0].time == utc("2027-03-02 23:05")


def test_a_worksheet_reworded_past_recognition_is_refused():
    content = lms.moodle_grading_worksheet(WORKS).replace(b"Grade,Maximum grade", b"Mark,Out of")
    with pytest.raises(UserError, match=r"line 1: .* without the column Grade"):
        read_times("w.csv", content, ZONE)


@pytest.mark.parametrize("spelling", ["1.25E+01", "１２.５", "", "#REF!"])
def test_the_maximum_is_found_after_a_spreadsheet_saved_it(spelling):
    content = lms.moodle_grading_worksheet(WORKS, maximum=12.5)
    content = content.replace(b"12.50", spelling.encode(), 3 if spelling[:1].isdigit() else 1)
    assert read_times("w.csv", content, ZONE).worksheet.maximum == 12.5


def test_the_time_of_reopening_is_no_hand_in_time():
    content = lms.moodle_grading_worksheet(WORKS).replace(b"Submitted for grading", b"Reopened")
    row = read_times("w.csv", content, ZONE).rows[0]
    assert (row.time, row.is_draft) == (None, True)


@settings(derandomize=True, database=None, deadline=None)
@given(st.datetimes(datetime(2000, 1, 1), datetime(2090, 1, 1)), st.sampled_from(["en", "de"]))
def test_any_of_moodles_dates(time, language):
    time = time.replace(second=0, microsecond=0, fold=0)
    content = lms.moodle_grading_worksheet([lms.Work(A, time=time)], language)
    assert read_times("w.csv", content, ZoneInfo("UTC")).rows[0].time == time.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2027-02-01 23:59", "2027-02-01 22:59"),
        ("2027/02/01 23:59:30", "2027-02-01 22:59:30"),
        ("2027-02-01T23:59:00Z", "2027-02-01 23:59"),
        ("2027-02-01 23:59 -05:00", "2027-02-02 04:59"),
        ("2027/02/01 11:59:00 PM GMT+1", "2027-02-01 22:59"),
        ("1.2.27 23:59", "2027-02-01 22:59"),
        ("1. Februar 2027 um 23:59 Uhr", "2027-02-01 22:59"),
        ("Feb 1, 2027 at 11pm", "2027-02-01 22:00"),
        ("Monday, February 1, 2027, 11:59\u202fPM", "2027-02-01 22:59"),
        ("02/02/2027 9:00", "2027-02-02 08:00"),
        ("2027-10-31 02:30", "2027-10-31 00:30"),
        ("2027-10-31 02:30 CET", "2027-10-31 01:30"),
    ],
)
def test_spellings(text, instant):
    assert column(text) == [utc(instant)]


def test_the_column_settles_day_and_month():
    assert column("01/02/2027 9:00", "13/02/2027 9:00")[0] == utc("2027-02-01 08:00")
    assert column("01/02/2027 9:00", "1/13/27 9:00")[0] == utc("2027-01-02 08:00")
    with pytest.raises(UserError, match=r"line 2: .* leaves open"):
        column("01/02/2027 9:00", "13/02/2027 9:00", "02/13/2027 9:00")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2027 9:00", "leaves open which is the day"),
        ("27-02-01 9:00", "leaves open"),
        ("2027-02-01", "is not a date with a time of day"),
        ("46419.5", "is not a date with a time of day"),
        ("23:59", "is not a full date"),
        ("03 04 2027 20:49", "is not a full date"),
        ("12/09 2027 13:15", "is not a full date"),
        ("27 Feb 01 13:15 +0100", "is not a full date"),
        ("Feb 1 23:59", "is not a full date"),
        ("Monday, March 2027, 23:59", "is not a full date"),
        ("2027-02-30 23:59", "is not a full date"),
        ("2027-02-01 23:59 +99:00", "is not a full date"),
        ("lundi 1 février 2027, 23:59", "is not a full date"),
        ("2027-03-28 02:30", "is not a time in Europe/Berlin"),
        ("2027-02-01 23:59 EST", "is not a time in Europe/Berlin"),
    ],
)
def test_refused_times(text, message):
    with pytest.raises(UserError) as refusal:
        column("-", text)
    assert str(refusal.value).startswith(f"t.csv, line 3: `{text}` {message}")


def test_a_spreadsheets_own_dates_in_two_columns(tmp_path):
    book, time = openpyxl.Workbook(), datetime(2027, 2, 1, 23, 59)
    book.active.append(["Matrikelnummer", "Datum", "Uhrzeit"])
    book.active.append([12001, time.date(), time.time()])
    book.save(tmp_path / "t.xlsx")
    times = read_times("t.xlsx", (tmp_path / "t.xlsx").read_bytes(), ZONE)
    assert times.worksheet is None
    assert times.rows == [Row(Enrolment("12001", student_id="12001"), "", utc("2027-02-01 22:59"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [(b"Name,Email\nA,a@b", "no column of times"), (b"Name,Time\n,2027-02-01 9:00", "no one's")],
)
def test_refused_tables(text, message):
    with pytest.raises(UserError, match=message):
        read_times("t.csv", text, ZONE)


def test_headers_get_back_the_case_that_moodle_needs():
    content = lms.moodle_grading_worksheet(WORKS).lower()
    expected = Worksheet("Identifier", "Grade", "Last modified (grade)", 100)
    assert read_times("w.csv", content, ZONE).worksheet == expected
