"""Rosters, times and downloads are read as they were meant, or refused. Nothing is guessed."""

import io
import zipfile
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from grader.errors import UserError
from grader.intake import contents
from grader.lms.downloads import find_hand_ins
from grader.lms.matching import match
from grader.lms.roster import read_roster
from grader.lms.tables import table_bytes
from grader.lms.times import read_times
from tests import lms_files
from tests.fuzz.inputs import flood, mutated, soup

ZONE = ZoneInfo("Europe/Berlin")
ENTRIES = [
    *("_", "_", "/", "-1", " ", "LATE", "anon", "Q5001", "5001", "401", "0", "9" * 30, "٣"),
    *("Student 001", "001student", "Voß", "\u202e", "\n", "x" * 300, "Team 1", "Participant"),
    *("_assignsubmission_file", "_assignsubmission_onlinetext_", "text.html", "link.html"),
]
WORDS = (
    "Student Prüfling Groß GROSS Élève O'Drei von Eins-Zwei 学生 Late Anon Team Total 2 Jr.".split()
)
CELLS = [
    *("Name", "ID", "Email", "Vorname", "Time", "Grade", "Maximum grade", "Points Possible"),
    *("Last modified (grade)", "Last modified (submission)", "Participant 1", "a@b", "007", "ß"),
    *("2027-03-01", " 9:05", "1/2/27", "+99:00", "sep=", "Total", *'",,;\n\n\r\t-1²\0 .='),
]
DATES = [
    *("2027", "27", "1", "02", "13", "31", "0", "9" * 20, "٣", "²", "23:59", "12:00", "24:00", "T"),
    *("Feb", "März", "Mo", "pm", "am", "Z", "GMT", "CET", "Uhr", "nan", "inf", "h", *"--/.:+,  "),
]
SPELLINGS = [
    *("%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%d.%m.%Y %H:%M"),
    *("%d.%m.%y, %H:%M Uhr", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%m/%d/%y %H:%M"),
    *("%d-%m-%Y %H:%M", "%d %b %Y %H:%M", "%b %d, %Y at %I:%M%p", "%H:%M %d.%m.%Y"),
    *("%A, %d %B %Y, %I:%M %p", "%a %b %d %H:%M:%S %Y", "%d-%b-%y %H:%M", "%Y.%m.%d %H:%M"),
    *("%Y%m%d %H:%M", "%d %m %Y %H:%M", "%d/%m %Y %H:%M", "%H:%M, %d %B %Y"),
]


def people(rng):
    """Three students whose names are easily confused, or equal."""
    words = rng.sample(WORDS, 3)
    names = (" ".join(rng.choices(words, k=rng.randint(2, 3))) for _ in range(3))
    return [replace(lms_files.student(n), name=name) for n, name in enumerate(names, 1)]


def any_entries(rng, folder):
    names = {soup(rng, ENTRIES, 7) + "_hw.ipynb" for _ in range(4)}
    entries = {name: f"{n}".encode() for n, name in enumerate(sorted(names))}
    (path := folder / "d.zip").write_bytes(lms_files.as_zip(entries))
    hand_ins = find_hand_ins([path])
    kept = [body for one in hand_ins for _, body in contents(one.source)[0]]
    assert sorted(kept) in (sorted(entries.values()), [path.read_bytes()]), names
    assert len({one.source.name for one in hand_ins}) == len(hand_ins)
    for one in match(hand_ins, None, lms_files.students(3)):
        assert one.students or one.problem


def downloads(rng, folder):
    """Each student's files stay together, and go to that student or to no one."""
    students, start = people(rng), datetime(2027, 3, 1)
    name = soup(rng, ["hw", "2", "_", "_", "-1", " ", "LATE", "é"], 5) + "x.ipynb"
    works = [
        lms_files.Work(who, dict.fromkeys([name, "utils.py"], who.login), start + timedelta(n))
        for n, who in enumerate(students)
    ]
    if rng.random() < 0.5:
        download = lms_files.moodle_zip(works, rng.choice(["folders", "old folders", "flat"]))
        table = lms_files.moodle_grading_worksheet(works, rng.choice(["en", "de"]))
    else:
        works = [replace(work, is_late=rng.random() < 0.3) for work in works]
        download, table = lms_files.canvas_zip(works), lms_files.plain_times(works)
    (folder / "d.zip").write_bytes(download)
    times = rng.choice([None, read_times("t", table, ZoneInfo("UTC"))])
    roster = [replace(who, canvas_id=rng.choice(["", who.canvas_id])) for who in students]
    matches = match(find_hand_ins([folder / "d.zip"]), times, roster)
    assert len(matches) == len(works), (students, name)
    for one in matches:
        (_, login), (_, same) = contents(one.hand_in.source)[0]
        [work] = (work for work in works if work.who.login.encode() == login == same)
        assert [who.login for who in one.students] in ([work.who.login], []), students
        assert one.time in (None, work.time.replace(tzinfo=UTC)), students
        assert one.students or one.problem


def rosters(rng, folder):
    students = people(rng)
    fields = {"name": "Name", "email": "E-Mail", "student_id": "Matrikelnr.", "groups": "Group"}
    order = rng.sample(list(fields), len(fields))
    rows = [[fields[field] for field in order] + ["Notes"]]
    rows += [[getattr(who, field) for field in order] + [soup(rng, CELLS, 3)] for who in students]
    rows = rng.choice([[], [["Course; winter, 2027"], []]]) + rows + rng.choice([[], [[""] * 5]])
    rows = [[cell.replace("\0", "") for cell in row] for row in rows]
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    content = lms_files.as_csv(rows, rng.choice(",;\t|"), encoding)
    content = table_bytes(rows, "xlsx") if rng.random() < 0.05 else content
    expected = [replace(who, login="", canvas_id="") for who in students]
    assert read_roster("r", content) == expected, content


def check_table(content):
    with suppress(UserError):
        assert all(person.name for person in read_roster("f", content))
    with suppress(UserError):
        assert all(not row.time or row.time.tzinfo for row in read_times("f", content, ZONE).rows)


def damaged_tables(rng, folder):
    works = [lms_files.Work(who, time=datetime(2027, 3, 13, 9)) for who in people(rng)]
    sheet = lms_files.moodle_grading_worksheet(works, rng.choice(["en", "de"]))
    tables = [sheet, lms_files.plain_times(works), lms_files.canvas_export([works[0].who])]
    if rng.random() < 0.1:
        book = table_bytes([["Name", "Time"], ["A", "2027-03-13 9:00"], ["B", 7]], "xlsx")
        archive = zipfile.ZipFile(io.BytesIO(book))
        parts = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice(list(parts))
        check_table(lms_files.as_zip(parts | {name: mutated(rng, parts[name])}))
    check_table(mutated(rng, rng.choice(tables)))


def any_cells(rng, folder):
    header = rng.choice(["", "Name,Time\n", "ID,Grade,Last modified (grade)\n"])
    text = flood(rng, CELLS, 50_000) if rng.random() < 0.05 else soup(rng, CELLS, 30)
    check_table(rng.randbytes(rng.randrange(40)) if not text else (header + text).encode())


def column(texts):
    content = lms_files.as_csv([["Who", "When"], *enumerate(texts)])
    return [row.time for row in read_times("t", content, ZONE).rows]


def dates(rng, folder):
    """A column in one spelling gives its instants, to the minute, or is refused."""
    zone = ZoneInfo(rng.choice(["Europe/Berlin", "UTC", "America/St_Johns", "Asia/Kolkata"]))
    offsets = ["%z", " %z", " %Z", " GMT%z", " UTC %z", " (%Z)", " %z (%Z)"]
    spelling = rng.choice(SPELLINGS) + (
        "" if zone == ZONE and rng.random() < 0.7 else rng.choice(offsets)
    )
    minutes = (rng.randrange(400_000) for _ in range(rng.randint(1, 3)))
    instants = [datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=n) for n in minutes]
    texts = [instant.astimezone(zone).strftime(spelling) for instant in instants]
    with suppress(UserError):
        assert column(texts) == instants, texts


def any_dates(rng, folder):
    with suppress(UserError):
        column([flood(rng, DATES, 50_000) if rng.random() < 0.02 else soup(rng, DATES)])


TARGETS = [any_entries, downloads, rosters, damaged_tables, any_cells, dates, any_dates]
