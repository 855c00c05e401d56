"""Whose each hand-in is and when it came. What is in doubt is said, never guessed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic

from grader.intake.names import folded
from grader.lms.directory import ID_FIELDS, Directory, P, name_key, surname_first
from grader.lms.downloads import HandIn
from grader.lms.headers import squashed
from grader.lms.times import Row, Times
from grader.lms.uploads import feedback_names

_BLIND = ("participant", "teilnehmerin")
_ADD_TO_ROSTER = "Add them to the roster, or correct their entry."
_GIVE_WORKSHEET = "Give this assignment's grading worksheet"


@dataclass(frozen=True)
class Match(Generic[P]):
    hand_in: HandIn
    students: list[P]
    time: datetime | None
    #: Why there are no students, or what else staff should hear.
    problem: str
    #: The entries of a feedback zip under which the LMS takes this hand-in's report.
    feedback_names: list[str]


@dataclass
class _Owners(Generic[P]):
    students: list[P] = field(default_factory=list)
    problem: str = ""
    #: The worksheet's rows for the hand-in.
    rows: list[Row] = field(default_factory=list)


def match(hand_ins: Sequence[HandIn], times: Times | None, people: Sequence[P]) -> list[Match[P]]:
    """One match for each hand-in, in order."""
    matcher = _Matcher(hand_ins, times or Times([]), people)
    return [matcher.match(hand_in) for hand_in in hand_ins]


def participants(times: Times | None, people: Sequence[P]) -> list[tuple[P, str]]:
    """The Identifier cell of each person who has exactly one row in Moodle's worksheet."""
    rows = [row for row in times.rows if row.participant] if times else []
    return [(person, row.participant) for person, row in _identified(rows, Directory(people))]


def _identified(rows: Iterable[Row], directory: Directory[P]) -> list[tuple[P, Row]]:
    found = [(person, row) for row in rows if (person := _person(row, directory)) is not None]
    rivals = Counter(person for person, _ in {(id(person), row.number) for person, row in found})
    return [(person, row) for person, row in found if rivals[id(person)] == 1]


def _person(row: Row, directory: Directory[P]) -> P | None:
    given = {key: value for key in ("name", *ID_FIELDS) if (value := getattr(row.who, key))}
    person = directory.find(**given)
    if person is None and not row.participant and len(set(given.values())) == 1:
        return directory.lookup(row.who.name)  # a column of any kind of id
    return person


def _as_in_zip(name: str) -> str:
    """A name as Moodle cleans it for a file, in one case."""
    return " ".join(re.sub(r"""[&<>"`|':\\/]""", "", folded(name)).replace("_", " ").split())


class _Matcher(Generic[P]):
    def __init__(self, hand_ins: Sequence[HandIn], times: Times, people: Sequence[P]) -> None:
        self.directory = Directory(people)
        self.has_worksheet = times.worksheet is not None
        numbered = {(h.lms, _as_in_zip(h.name), h.number) for h in hand_ins}
        self.namesakes = Counter((lms, name) for lms, name, _ in numbered)
        self.row_by_number = {row.number: row for row in times.rows if row.participant}
        self.person_by_row: dict[Row, P] = {}
        #: By a person's identity, or by the name in a plain table.
        self.rows_of: dict[int | str, list[Row]] = defaultdict(list)
        for person, row in _identified(times.rows, self.directory):
            self.person_by_row[row] = person
            self.rows_of[id(person)].append(row)
        self.rows_by_group: dict[str, list[Row]] = defaultdict(list)
        for row in times.rows:
            if not row.participant:
                self.rows_of[folded(row.who.name)].append(row)
            elif row.who.groups:
                self.rows_by_group[_as_in_zip(row.who.groups)].append(row)
        self.roster_groups: dict[str, list[P]] = defaultdict(list)
        self.roster_teams: dict[str, list[P]] = defaultdict(list)
        for person in people:
            for group in {*map(_as_in_zip, [person.groups, *person.groups.split(",")])} - {""}:
                self.roster_groups[group].append(person)
            if person.team_name:
                self.roster_teams[_as_in_zip(person.team_name)].append(person)

    def match(self, hand_in: HandIn) -> Match[P]:
        owners = {"moodle": self._moodle, "canvas": self._canvas, "": self._plain}[hand_in.lms](
            hand_in
        )
        rows = owners.rows
        if not (hand_in.lms == "moodle" and self.has_worksheet):
            rows = [row for person in owners.students for row in self.rows_of[id(person)]]
            if not rows and self.namesakes[hand_in.lms, _as_in_zip(hand_in.name)] == 1:
                named = (
                    self.rows_of[folded(hand_in.source.name)] or self.rows_of[folded(hand_in.name)]
                )
                rows = [row for row in named if row not in self.person_by_row]
        times = {row.time for row in rows if row.time}
        problems = [owners.problem]
        if any(row.is_draft for row in rows):
            problems.append("Moodle has it as a draft, never submitted. Decide whether it counts.")
        if len(times) > 1:
            problems.append("The table gives it several times. Keep only the one for these files.")
        elif hand_in.is_late and not times:
            problems.append("Canvas says LATE, but no time is known. Give a table of times.")
        time = times.pop() if len(times) == 1 else None
        problem = " ".join(filter(None, problems))
        return Match(hand_in, owners.students, time, problem, feedback_names(hand_in))

    def _plain(self, hand_in: HandIn) -> _Owners[P]:
        if (person := self.directory.lookup(hand_in.name)) is not None:
            return _Owners([person])
        return _Owners(
            [], "Its name fits no one, or several, on the roster. Name it by student id."
        )

    def _canvas(self, hand_in: HandIn) -> _Owners[P]:
        if hand_in.is_anonymous:
            return _Owners([], "Canvas hides whose it is. Download it without anonymous grading.")
        name = hand_in.name if self.namesakes["canvas", _as_in_zip(hand_in.name)] == 1 else ""
        person = self.directory.find(canvas_id=hand_in.number, canvas_name=name)
        if person is None:
            fix = "Add Canvas's gradebook export to the roster."
            return _Owners([], f"No one on the roster has the Canvas id {hand_in.number}. {fix}")
        if squashed(hand_in.name) in {name_key(person.name), *surname_first(person.name)}:
            return _Owners([person])
        problem = f"It seems to be a group's, and Canvas names only {person.name}. Check the team."
        return _Owners([person], problem)

    def _moodle(self, hand_in: HandIn) -> _Owners[P]:
        name = _as_in_zip(hand_in.name)
        is_unique = self.namesakes["moodle", name] == 1
        rows = self.rows_by_group.get(name, [])
        if not hand_in.number and len(rows) != 1:
            problem = "It is shared by all who are in no Moodle group. Name it by student id."
            return _Owners([], problem)
        if rows and not is_unique:
            return _Owners(
                [], "Several Moodle groups have this name. Rename one, and download again."
            )
        if not rows and (row := self.row_by_number.get(hand_in.number)) and self._fits(name, row):
            rows = [row]
        if any(row.who.name for row in rows):
            students = [self.person_by_row[row] for row in rows if row in self.person_by_row]
            unknown = ", ".join(row.who.name for row in rows if row not in self.person_by_row)
            problem = f"The roster has no clear match for {unknown}. {_ADD_TO_ROSTER}"
            return _Owners(students, problem if unknown else "", rows)
        if name in _BLIND:
            return _Owners([], f"Moodle hides whose it is. {_GIVE_WORKSHEET}, with names.", rows)
        person = self.directory.find(name=hand_in.name)
        group = self.roster_groups.get(name) or self.roster_teams.get(name, [])
        if not is_unique or (person is None) == (not group):
            problem = f"Its name fits no one, or several. {_GIVE_WORKSHEET}, or correct the roster."
            return _Owners([], problem, rows)
        is_missing = self.has_worksheet and not rows
        problem = f"It is not in the worksheet. {_GIVE_WORKSHEET}, downloaded with the zip."
        return _Owners(
            list(group) if person is None else [person], problem if is_missing else "", rows
        )

    def _fits(self, name: str, row: Row) -> bool:
        """Whether the number is this participant's, as a group's id can be the same number."""
        if row.who.groups:  # before Moodle 4.1, each member had a copy under the group's name
            return name.startswith(f"{_as_in_zip(row.who.groups)}-")
        words, listed = (set(re.findall(r"\w+", text)) for text in (name, _as_in_zip(row.who.name)))
        has_only_ids = row.who.name in (getattr(row.who, key) for key in ID_FIELDS)
        return name in _BLIND or has_only_ids or words <= listed or listed <= words
