"""The written answers that count, and what a marker wants beside them."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from django.utils import timezone

from grader.assignment import Assignment, NotebookSet
from grader.course.folder import Course
from grader.course.grades.attempts import Attempt
from grader.course.grades.decisions import Staff
from grader.course.grades.gradebook import Gradebook
from grader.course.grades.standing import CurrentDecision, Standing, steps_given
from grader.course.handins.runs import result_of, source_of
from grader.course.marking import rubrics
from grader.course.models import Person, Submission
from grader.course.people.roster import IDENTITY
from grader.errors import UserError
from grader.intake import Unreadable, attachments, files
from grader.intake.files import File
from grader.report.notebook import CELL_LIMIT, OUTPUT_LIMIT
from grader.result import Output
from grader.submission import Cell

MOST_COMMENTS = 30
Cells = list[tuple[Cell, list[Output]]]


@dataclass(frozen=True)
class Answer:
    attempt: int
    exercise: str
    students: list[Person]
    standing: Standing

    @property
    def mark(self) -> CurrentDecision | None:
        return self.standing.decision("mark", self.exercise)

    @property
    def is_marked(self) -> bool:
        return self.standing.earned[self.exercise] is not None

    @property
    def seen(self) -> int:
        """The number of its latest mark, or 0."""
        return self.mark.id if self.mark else 0

    @property
    def given(self) -> list[int]:
        """The numbers of the steps that it has, as the rubric is today."""
        return (self._steps(self.mark.value) or []) if self.mark else []

    @property
    def version(self) -> str:
        return rubrics.version(self.standing.scheme.rubrics[self.exercise])

    def text(self) -> str | None:
        return _text(self.attempt, self.exercise)

    def attachments(self, course: Course) -> list[File]:
        return attached(course, Submission.objects.get(pk=self.attempt))

    def can_be_replaced(self, course: Course) -> bool:
        return not self.standing.history.window.objection(course.policy, timezone.now())

    def save(self, staff: Staff, given: list[int], comment: str, version: str) -> float:
        """Gives the points of these steps, which are numbered as in that `version`."""
        if version != self.version:
            raise UserError("The rubric has changed meanwhile. Check your steps, and save again.")
        staff.mark(self.attempt, self.exercise, given, comment)
        steps = enumerate(staff.rubric(self.exercise).values(), 1)
        return sum(points for number, points in steps if number in given)

    def earlier_mark(self, course: Course) -> tuple[int, list[int], str] | None:
        """Of another attempt with the same text and attachments: its number, steps and comment."""
        history = self.standing.history
        others = [
            one.id for one, _ in history.attempts if one.run_status and one.id != self.attempt
        ]
        for mark in rubrics.marks(self.exercise, submission__in=others).reverse():
            given, number = self._steps(mark.value), mark.submission_id or 0
            saw_all = all(one.recorded_at < mark.at for one in history.beside(course.policy))
            if given is not None and saw_all and self._is_as_in(number):
                return number, given, mark.reason
        return None

    def _steps(self, mark: list[tuple[str, bool]] | None) -> list[int] | None:
        given = steps_given(mark or [], list(self.standing.scheme.rubrics[self.exercise]))
        return [number for number, is_given in enumerate(given, 1) if is_given] if given else None

    def _is_as_in(self, other: int) -> bool:
        if (text := self.text()) is None or text != _text(other, self.exercise):
            return False
        try:
            return _contents(other) == _contents(self.attempt)
        except Unreadable:
            return False


def attached(course: Course, attempt: Submission) -> list[File]:
    """Its own, and those that came beside it. A mended copy with none has its original's."""
    name, own, beside = attempt.problem_set_id, attachments(source_of(attempt)), list[Attempt]()
    if attempt.team_id:
        book = Gradebook(course, name, attempt.team_id)
        history = book.history((book.enrolled or book.students)[0], name)
        beside = history.beside(course.policy)
        if not own and not attempt.lms:
            beside += [
                one.originals[0]
                for one, _ in history.attempts
                if one.id == attempt.id and one.originals
            ]
    others = sorted({one.id for one in beside} - {attempt.id})
    return own + [file for one in others for file in attachments(source_of(Submission(pk=one)))]


def questions(book: Gradebook, name: str) -> list[str]:
    scheme = book.scheme(name)
    return [exercise for exercise in scheme.rubrics if exercise in scheme.worth]


def by_question(book: Gradebook, name: str) -> dict[str, list[Answer]]:
    """In the order of their arrival. Work whose points can change no grade is left out."""
    counted = {
        attempt.id: (students, standing)
        for attempt, students, standing in book.counted(name)
        if standing.earned and not all(_is_settled(book, student, name) for student in students)
    }
    return {
        exercise: [Answer(number, exercise, *counted[number]) for number in sorted(counted)]
        for exercise in questions(book, name)
    }


def to(book: Gradebook, name: str, exercise: str) -> list[Answer]:
    return by_question(book, name).get(exercise, [])


def comments(name: str, exercise: str) -> list[str]:
    """Those that stand on answers to this question, the most used first."""
    marks = rubrics.marks(exercise, problem_set=name).exclude(reason="")
    uses = Counter(marks.values_list("reason", flat=True))
    return [comment for comment, _ in uses.most_common(MOST_COMMENTS)]


def question(assignment: Assignment, exercise: str) -> Cells:
    """From the set's own text, as a student may have changed the notebook's."""
    from grader.authoring.problem import read_problem  # it is slow to import

    cells: list[Cell] = []
    if isinstance(assignment, NotebookSet):
        for slot in assignment.slots:  # all since the answer before it
            if slot.exercise == exercise:
                return [(cell, []) for cell in [*cells, slot.cell]]
            cells = [] if slot.answer or slot.checks else [*cells, slot.cell]
        return []
    for section in read_problem(assignment.folder, ()):
        if section.exercise == exercise:
            cells += [Cell("markdown", section.heading), *section.cells]
    return [(cell, []) for cell in cells if cell.source]


def code(attempt: Submission) -> Cells:
    """No text cell, as the team's names stand in one. Elsewhere, the roster's are blotted out."""
    if not attempt.run_id or not attempt.team_id:
        return []
    details = Person.objects.filter(team=attempt.team_id).values_list(*IDENTITY)
    words = {word.strip(",") for own in details for word in " ".join(own).split()} - {""}
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    names, result = re.compile(rf"(?<!\w)(?:{choices})(?!\w)"), result_of(attempt.id, "")

    def blotted(output: Output) -> Output:
        is_picture = output.kind.startswith("image/")
        return output if is_picture else replace(output, content=names.sub("▒▒▒", output.content))

    return [
        (
            Cell("code", names.sub("▒▒▒", cell.source)),
            [blotted(output) for output in result.outputs.get(number, [])[:OUTPUT_LIMIT]],
        )
        for number, cell in enumerate(result.cells[:CELL_LIMIT], 1)
        if cell.kind == "code" and cell.source.strip()
    ]


def _text(attempt: int, exercise: str) -> str | None:
    return next((one.text for one in result_of(attempt, "").written if one.name == exercise), None)


def _contents(attempt: int) -> set[bytes]:
    return {files.read(one) for one in attachments(source_of(Submission(pk=attempt)))}


def _is_settled(book: Gradebook, student: Person, name: str) -> bool:
    return bool(book.personal("excuse", student, name) or book.personal("override", student, name))
