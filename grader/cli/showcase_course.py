"""The demo's course: a published set, one that is being marked, and one that is open.

It holds hand-ins and decisions, and one result. The service grades the rest as in any course.
"""

import contextlib
import io
import re
import tempfile
from datetime import datetime, timedelta
from functools import partial
from math import ceil
from pathlib import Path
from random import Random

from django.db import transaction
from django.utils import timezone
from matplotlib.figure import Figure

from grader.assignment import Assignment
from grader.assignment.variants import names_defined
from grader.authoring.notebooks import TEAM, Notebooks
from grader.authoring.release import write_release
from grader.batch import snapshots
from grader.batch.tasks import Grading
from grader.batch.workers import LocalPool
from grader.cli.grading import cores
from grader.course import grading, recording
from grader.course.decisions import Staff, note
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.models import File, Person, ProblemSet, RegradeRequest, Release, Submission
from grader.course.roster import update_roster
from grader.course.scheduling import reschedule
from grader.course.staffing import appoint
from grader.demo import packaging, write_class
from grader.judge.findings import PLACEHOLDER
from grader.lms.downloads import find_hand_ins
from grader.lms.roster import Enrolment
from grader.lms.times import Row, Times
from grader.service import tasks
from grader.submission import Cell

INSTRUCTOR, TA = "instructor@example.edu", "ta@example.edu"
PUBLISHED, CLOSED, OPEN = "ps2", "ps5", "ps6"
DUE_IN_DAYS = {PUBLISHED: -19, CLOSED: -5, OPEN: 9}
SIZE = 40
#: It would give away where the answer was taken from.
FILE_DOCSTRING = re.compile(r'\A""".*?"""\s*', re.S)
# By the students' numbers. The mishaps of `write_class` befall students who work alone.
TEAMS = [(1, 2), (3, 5), (9, 10), (25, 26), (29, 30), (33, 34), (37, 38)]
HOURS_LATE = {13: 3, 15: 30, 17: 50, 21: 60}
WITH_PDF, EXTENDED, MISSING, UNMATCHED = 2, 17, 39, 35
#: The steps and the comment that each of the class's answers to `erm_cost` earns, by its words.
MARKS = {
    b"cuts and": ([1, 2, 3], ""),
    b"neighbouring points": ([1, 3], "What does it cost to score one stump?"),
    b"It uses numpy": ([], "The work inside numpy counts too."),
}
PROOF = [
    "The perceptron's bound (synthetic student-002)",
    r"Each update adds at least 1 to $v^* \cdot v$, so $v^* \cdot v_T \geq T$.",
    r"It adds at most $R^2 + 1$ to $\|v\|^2$, so $\|v_T\|^2 \leq T (R^2 + 1)$.",
    r"By Cauchy and Schwarz, $T \leq B \sqrt{T (R^2 + 1)}$, so $T \leq (R^2 + 1) B^2$.",
]


@transaction.atomic
def fill(course: Course) -> None:
    today = timezone.now().astimezone(course.policy.zone).date()
    for name, days in DUE_IN_DAYS.items():
        opens, due = (today + timedelta(days + shift) for shift in (-13, 0))
        times = {
            "release": course.policy.instant(f"{opens} 09:00"),
            "due": course.policy.instant(due),
        }
        reschedule(course, name, times, INSTRUCTOR)
    course = Course(course.root)
    appoint(INSTRUCTOR, Person.Role.INSTRUCTOR, "demo", "Demo instructor")
    appoint(TA, Person.Role.TA, "demo", "Demo TA")
    update_roster([*map(_enrolment, range(1, SIZE + 1))], course.policy, INSTRUCTOR, drop=False)
    students = Person.objects.filter(role=Person.Role.STUDENT).order_by("-id")
    one_of_each_team = list({one.team_id: one for one in students}.values())[::-1]
    with contextlib.closing(LocalPool(cores())) as pool:
        notebooks = _release(course, pool)
        _fill_published(course, notebooks[PUBLISHED], one_of_each_team)
        # The student who is let in has a grade from the start.
        first = Submission.objects.get(team=one_of_each_team[0].team_id)
        task = partial(tasks.run_of, Grading(grading.source_of(first), False))
        published = snapshots.take(course.assignment(PUBLISHED), course.secrets)
        grading.keep(first, pool.submit(published, task).result())
    _fill_closed(course)
    for hours, student in enumerate(one_of_each_team[1:7], 1):
        cells, _ = _answered(course.assignment(OPEN), notebooks[OPEN], student)
        _hand_in(OPEN, student, cells, timezone.now() - timedelta(hours=7 * hours), student)


def _enrolment(number: int) -> Enrolment:
    name, team = f"student-{number:03}", next((one for one in TEAMS if number in one), None)
    group = f"Group {'ABC'[(team[0] if team else number) % 3]}"
    ids = f"{name}@example.edu", f"{9_000_000 + number}"
    return Enrolment(name, *ids, groups=group, team_name=f"Team {team[0]}" if team else "")


def _due(course: Course, name: str) -> datetime:
    due = course.policy.schedule(name).due
    assert due
    return due


def _release(course: Course, pool: LocalPool) -> dict[str, Notebooks]:
    """Without the minute that verifying takes: the project's tests verify the bundled sets."""
    made = {}
    with tempfile.TemporaryDirectory() as folder:
        sets = {name: course.assignment(name) for name in DUE_IN_DAYS}
        taken = {name: snapshots.take(one, course.secrets) for name, one in sets.items()}
        building = {name: pool.submit(one, tasks.notebooks) for name, one in taken.items()}
        for name, assignment in sets.items():
            made[name] = both = building[name].result()
            assert both
            handout, worked = (
                write_release(assignment, cells, Path(folder), cells is both.worked).read_bytes()
                for cells in (both.handout, both.worked)
            )
            Release.objects.create(
                problem_set=ProblemSet.objects.create(name=name),
                fingerprint=assignment.fingerprint,
                file_name=f"{name}.ipynb",
                handout=handout,
                worked=worked,
            )
    return {name: both for name, both in made.items() if both}


def _answered(
    assignment: Assignment, notebooks: Notebooks, student: Person
) -> tuple[list[Cell], dict[str, float]]:
    """The handout, filled in; and how much of each model answer was written down."""
    random = Random(f"{assignment.title} {student.name}")
    skill, cells, shares = random.uniform(0.35, 1), [], {}
    for cell in notebooks.handout:
        source = cell.source.replace(TEAM, f"Handed in by {student.name}")
        if cell.kind == "code" and "NotImplementedError" in source:
            variants = assignment.alternatives if random.random() < skill else assignment.mistakes
            answers = names_defined(source) & notebooks.all_answers
            fitting = [one.source for one in variants if one.defines & answers]
            source = FILE_DOCSTRING.sub("", random.choice(fitting or [source]))
        for name in assignment.written:
            if f"({name})" in source and PLACEHOLDER in source:
                paragraphs = assignment.exercises[name].answer.strip().split("\n\n")
                count = ceil(len(paragraphs) * min(random.uniform(0.5, 1.5) * skill, 1))
                source = source.replace(PLACEHOLDER, "\n\n".join(paragraphs[:count]))
                shares[name] = count / len(paragraphs)
        cells.append(Cell(cell.kind, source))
    return cells, shares


def _hand_in(
    name: str, student: Person, cells: list[Cell], time: datetime, uploader: Person | None = None
) -> int:
    files = list(packaging.plain(name, cells).items())
    submission = Submission(
        problem_set_id=name,
        team_id=student.team_id,
        label=student.name,
        digest=recording.digest_of(files),
        handed_in_at=time,
        uploader=uploader,
    )
    recording.store(submission, files)
    return submission.id


def _fill_published(course: Course, notebooks: Notebooks, students: list[Person]) -> None:
    assignment, due = course.assignment(PUBLISHED), _due(course, PUBLISHED)
    staff = Staff(Gradebook(course, PUBLISHED), PUBLISHED, TA)
    for place, student in enumerate(students):
        cells, shares = _answered(assignment, notebooks, student)
        attempt = _hand_in(PUBLISHED, student, cells, due - timedelta(minutes=97 * place + 20))
        for exercise, share in shares.items():
            steps = range(1, round(share * len(staff.rubric(exercise))) + 1)
            staff.mark(attempt, exercise, steps, "The argument stops early." * (share < 1))
        if place == 1:
            text = "Could you look at this again? I think that the second part is there."
            RegradeRequest.objects.create(
                submission_id=attempt,
                person=student,
                exercise=min(shares, key=shares.__getitem__),
                text=text,
            )
    ProblemSet.objects.filter(name=PUBLISHED).update(published_at=due + timedelta(7))
    note("published", INSTRUCTOR, problem_set_id=PUBLISHED)


def _fill_closed(course: Course) -> None:
    due, rows = _due(course, CLOSED), []
    for number in sorted({*range(1, SIZE + 1)} - {MISSING}):
        late = timedelta(hours=HOURS_LATE.get(number, number - SIZE - 1), minutes=7 * number % 60)
        rows.append(Row(_enrolment(number), "", due + late))
    with tempfile.TemporaryDirectory() as name:
        write_class(folder := Path(name), SIZE)
        (folder / f"student-{MISSING:03}.ipynb").unlink()
        (folder / f"student-{UNMATCHED:03}.ipynb").rename(folder / "homework final.ipynb")
        (own := folder / f"student-{WITH_PDF:03}").mkdir()
        own.with_suffix(".ipynb").rename(own / f"{CLOSED}.ipynb")
        (own / "proof.pdf").write_bytes(_pdf())
        recording.record(CLOSED, find_hand_ins([folder]), Times(rows), course.policy, TA)
    book, extended = Gradebook(course, CLOSED), Person.objects.get(name=_enrolment(EXTENDED).name)
    Staff(book, CLOSED, INSTRUCTOR).extend(extended, due + timedelta(2), "A doctor's note.")
    staff = Staff(book, CLOSED, TA)
    first_half = File.objects.filter(
        submission__problem_set=CLOSED, submission__label__lt="student-025"
    )
    for attempt, content in first_half.values_list("submission", "content"):
        for words, mark in MARKS.items():
            if words in bytes(content):
                staff.mark(attempt, "erm_cost", *mark)


def _pdf() -> bytes:
    page, file = Figure((8.3, 5.8)), io.BytesIO()
    for place, line in enumerate(PROOF):
        page.text(0.07, 0.87 - 0.12 * place, line, fontsize=14)
    page.savefig(file, format="pdf")
    return file.getvalue()
