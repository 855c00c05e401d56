"""Who is in the course, and in which team."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from grader.course.grades.decisions import note
from grader.course.models import Person, Submission, Team
from grader.course.policy import Policy
from grader.errors import UserError, did_you_mean
from grader.lms.directory import Directory
from grader.lms.roster import Enrolment

IDENTITY = ("name", "email", "student_id", "login", "canvas_id")
DETAILS = (*IDENTITY, "groups", "team_name")
FIXED = "and teams are fixed for the semester."


@dataclass
class Changes:
    added: list[Person] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    #: Enrolled, but not in the file.
    absent: list[Person] = field(default_factory=list)
    teams: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


@transaction.atomic
def update_roster(rows: Sequence[Enrolment], policy: Policy, by: str, drop: bool) -> Changes:
    """With `drop`, those who are absent have left. Their work stays, and a later file can bring
    them back. An empty cell erases nothing."""
    known, changes = list(Person.objects.order_by("name")), Changes()
    directory, listed, teams = Directory(known), set[int](), defaultdict(list)
    for row in rows:
        person = directory.find(**{name: getattr(row, name) for name in IDENTITY})
        if person and person.id in listed:
            raise UserError(f"Two rows fit {person}. Give each an id or e-mail address of its own.")
        if person:
            listed.add(person.id)
            changes.changed += _update(person, row)
        else:
            person = Person(**{name: getattr(row, name) for name in DETAILS})
            changes.added.append(person)
        if row.team_name and person.role == Person.Role.STUDENT:
            teams[row.team_name].append(person)
    own_teams = Team.objects.bulk_create([Team() for _ in changes.added])
    for person, team in zip(changes.added, own_teams, strict=True):
        person.team = team
    Person.objects.bulk_create(changes.added)
    changes.absent = [
        one for one in known if one.team_id and not one.left_at and one.id not in listed
    ]
    for person in changes.absent if drop else ():
        set_left(person, True, by)
    for members in teams.values():
        try:
            if form_team(members, policy, by):
                changes.teams.append(" and ".join(map(str, members)))
        except UserError as refusal:
            changes.refused.append(str(refusal))
    return changes


def set_left(student: Person, has_left: bool, by: str) -> None:
    if has_left != bool(student.left_at):
        student.left_at = timezone.now() if has_left else None
        student.save(update_fields=["left_at"])
        note("left the course" if has_left else "is back in the course", by, person=student)


def _update(person: Person, row: Enrolment) -> list[str]:
    changes = ["is back in the course"] if person.left_at else []
    for name in DETAILS:
        old, new = getattr(person, name), getattr(row, name)
        # A spreadsheet drops leading zeros, and a row without a name has its id for one.
        is_poorer = new == old.lstrip("0") or (name == "name" and new in _ids(row))
        if new and new != old and not is_poorer:
            changes.append(f"{name.replace('_', ' ')} {old + ' -> ' if old else ''}{new}")
            setattr(person, name, new)
    if not changes:
        return []
    person.left_at = None
    person.save()
    return [f"{person}: {'; '.join(changes)}"]


def _ids(row: Enrolment) -> list[str]:
    return [getattr(row, name) for name in IDENTITY[1:]]


@transaction.atomic
def form_team(members: Sequence[Person], policy: Policy, by: str, force: bool = False) -> bool:
    """Whether anything changed. The members' work so far becomes the team's: if grades for it
    are published, only by `force`."""
    people = Person.objects.filter(pk__in=[member.id for member in members]).order_by("id")
    if len(old := {person.team_id for person in people}) < 2:
        return False
    work = Submission.objects.filter(team__in=old)
    refusal = f"{' and '.join(map(str, people))} cannot be a team:"
    if len(people) > policy.team_size:
        raise UserError(f"{refusal} the most is {policy.team_size} in this course.")
    if gone := next((person for person in people if person.left_at), None):
        raise UserError(f"{refusal} {gone} has left the course.")
    if taken := people.filter(team__is_fixed=True).first():
        raise UserError(f"{refusal} {taken} has or had another partner, {FIXED}")
    if not force and has_published(work):
        raise UserError(
            f"{refusal} a grade has been published for work that one of them did alone, {FIXED}"
        )
    team = Team.objects.create(is_fixed=True)
    work.update(team=team)
    people.update(team=team)
    Team.objects.filter(pk__in=filter(None, old)).delete()
    for member in members:
        member.team = team
        note("joined a team", by, person=member)
    return True


def has_published(work: QuerySet[Submission]) -> bool:
    """Practice aside."""
    published = work.exclude(problem_set__published_at=None)
    return published.exclude(handed_in_at__gt=F("problem_set__published_at")).exists()


@transaction.atomic
def split_team(student: Person, by: str) -> int:
    """Takes back a team that was a mistake. Gives the number of submissions left without an owner:
    an LMS's are matched again by the next `record`."""
    members = list(Person.objects.filter(team=student.team_id, team__is_fixed=True))
    if not members:
        raise UserError(f"{student} is in no team.")
    work = Submission.objects.filter(team=student.team_id)
    for member in members:
        member.team = Team.objects.create()
        member.save(update_fields=["team"])
        work.filter(uploader=member).update(team=member.team)
        note("left a team that was a mistake", by, person=member)
    orphans = work.update(team=None)
    Team.objects.filter(members=None).delete()
    return orphans


def find_student(text: str) -> Person:
    students = list(Person.objects.filter(role=Person.Role.STUDENT))
    if student := Directory(students).lookup(text):
        return student
    alike = [str(one) for one in students if text.casefold() in str(one).casefold()]
    hint = f" It could be {' or '.join(alike[:5])}." if alike else ""
    raise UserError(
        f"No one student on the roster is {text!r}. Give an id, an e-mail address or a full name."
        + (hint or did_you_mean(text, [one.name for one in students], 0.6))
    )
