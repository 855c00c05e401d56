"""Small models of what Moodle's and Canvas's importers accept. docs/lms.md names their sources."""

import csv
import io
import re
from dataclasses import dataclass, field
from datetime import datetime

from tests.lms_files import PARTICIPANT

NEEDED = {
    "en": ("Identifier", "Grade", "Last modified (grade)", "Feedback comments"),
    "de": ("ID", "Bewertung", "Zuletzt geändert (Bewertung)", "Feedback als Kommentar"),
}


@dataclass
class Moodle:
    """One assignment. Whatever it does not like in a row, it skips without a word."""

    participants: set
    language: str = "en"
    maximum: float = 100
    grades: dict = field(default_factory=dict)
    comments: dict = field(default_factory=dict)
    changed: dict = field(default_factory=dict)

    def upload(self, content, now):
        who, grade, modified, comment = NEEDED[self.language]
        for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig"))):
            number = int(row[who][len(PARTICIPANT[self.language]) :])
            try:
                dated = datetime.fromisoformat(row[modified]).timestamp()
            except ValueError:
                dated = 0
            if number not in self.participants or self.changed.get(number, 0) > dated + 60:
                continue
            if comment in row:
                self.comments[number] = row[comment]
            if row[grade] and 0 <= (points := float(row[grade].replace(",", "."))) <= self.maximum:
                self.grades[number], self.changed[number] = points, now.timestamp()


def moodle_recipient(entry, numbers):
    """The participant or group that gets a feedback file, and the file's name."""
    *folders, file = entry.split("/")
    for folder in folders if not file.startswith((".", "~")) else []:
        parts = folder.split("_", 4)
        is_plugins = len(parts) == 5 and parts[2:4] == ["assignsubmission", "file"]
        if is_plugins and parts[1].isdigit() and int(parts[1]) in numbers:
            return int(parts[1]), file
    return None


def canvas_recipient(entry, attachments):
    """The user or anonymous id that gets a feedback file. `attachments` has each one's files."""
    parts = [part for part in entry.rpartition("/")[2].split("_") if part != "LATE"]
    ids = parts[1:3] if parts[0] == "anon" else [part for part in parts if part.isdigit()][:2]
    accepted = len(ids) == 2 and not parts[-1].startswith("link")
    return ids[0] if accepted and int(ids[1]) in attachments.get(ids[0], ()) else None


@dataclass
class Canvas:
    """A gradebook, in which a blank cell erases a grade."""

    students: list
    assignments: dict
    points_possible: float = 10
    grades: dict = field(default_factory=dict)
    asked_about: list = field(default_factory=list)

    def upload(self, content):
        header, *rows = csv.reader(io.StringIO(content.decode()))
        assert "Student" in header[0] and "ID" in header[1]
        assert header[2:5] == ["SIS User ID", "SIS Login ID", "Section"]
        (title,) = header[5:]
        by_id = re.search(r"\((\d+)\)$", title)
        assert int(by_id[1]) in self.assignments if by_id else title in self.assignments.values()
        for name, user, sis_id, login, _, grade in rows:
            if "Points Possible" in name:
                self.points_possible = float(grade)
                continue
            tries = ("canvas_id", user), ("student_id", sis_id), ("login", login), ("name", name)
            fits = [s for key, value in tries for s in self.students if getattr(s, key) == value]
            if fits:
                self.grades[fits[0].canvas_id] = grade if grade in ("EX", "") else float(grade)
            else:
                self.asked_about.append(name)
