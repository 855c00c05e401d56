"""The written answers that count, as a marker needs them."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Max

from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.grading import source_of
from grader.course.models import Decision, Person, Submission
from grader.course.runs import result_of
from grader.course.standing import Ruling, Standing, steps_given
from grader.intake import Unreadable, attachments, files
from grader.intake.files import File

MOST_COMMENTS = 30


@dataclass(frozen=True)
class Answer:
    attempt: int
    exercise: str
    students: list[Person]
    standing: Standing

    @property
    def mark(self) -> Ruling | None:
        return self.standing.ruling("mark", self.exercise)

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
        steps = list(self.standing.scheme.rubrics[self.exercise])
        return _numbers(steps_given(self.mark.value, steps) or []) if self.mark else []

    def text(self) -> str | None:
        return _text(self.attempt, self.exercise)

    def earlier_mark(self, course: Course) -> tuple[int, list[int], str] | None:
        """Of another attempt with the same text and attachments: its number, steps and comment."""
        history, rubric = self.standing.history, self.standing.scheme.rubrics[self.exercise]
        others = [one.id for one, _ in history.fates if one.status and one.id != self.attempt]
        marks = Decision.objects.filter(kind="mark", submission__in=others, exercise=self.exercise)
        holding = {one.submission_id: one for one in marks.order_by("id")}
        for number, mark in reversed(holding.items()):
            given = steps_given(mark.value or [], list(rubric))
            saw_all = all(one.recorded_at < mark.at for one in history.beside(course.policy))
            if number and given and saw_all and self._is_as_in(number):
                return number, _numbers(given), mark.reason
        return None

    def _is_as_in(self, other: int) -> bool:
        text = self.text()
        if text is None or text != _text(other, self.exercise):
            return False
        try:
            return _contents(other) == _contents(self.attempt)
        except Unreadable:
            return False

    def attachments(self, course: Course) -> list[File]:
        return attached(course, Submission.objects.get(pk=self.attempt))


def attached(course: Course, attempt: Submission) -> list[File]:
    """Its own, and those that came beside it."""
    name, beside = attempt.problem_set_id, list[int]()
    if attempt.team_id:
        book = Gradebook(course, name, attempt.team_id)
        history = book.history(book.students[0], name)
        beside = [one.id for one in history.beside(course.policy) if one.id != attempt.id]
    others = Submission.objects.filter(pk__in=beside).order_by("id")
    return [file for one in [attempt, *others] for file in attachments(source_of(one))]


def questions(book: Gradebook, name: str) -> list[str]:
    scheme = book.scheme(name)
    return [exercise for exercise in scheme.rubrics if exercise in scheme.worth]


def by_question(book: Gradebook, name: str) -> dict[str, list[Answer]]:
    """In the order of their arrival. Work whose points can change no grade is left out."""
    counted = [
        (standing.history.counted.id, students, standing)
        for students, standing in book.counted(name)
        if standing.history.counted and standing.earned
        if not all(_is_settled(book, student, name) for student in students)
    ]
    counted.sort(key=lambda one: one[0])
    return {
        exercise: [Answer(number, exercise, who, standing) for number, who, standing in counted]
        for exercise in questions(book, name)
    }


def to(book: Gradebook, name: str, exercise: str) -> list[Answer]:
    return by_question(book, name).get(exercise, [])


def comments(name: str, exercise: str) -> list[str]:
    """Those that stand on answers to this question, the most used first."""
    marks = Decision.objects.filter(kind=Decision.Kind.MARK, problem_set=name, exercise=exercise)
    latest = marks.values("submission").annotate(last=Max("id")).values("last")
    standing = Decision.objects.filter(id__in=latest).exclude(reason="").order_by("id")
    uses = Counter(standing.values_list("reason", flat=True))
    return [comment for comment, _ in uses.most_common(MOST_COMMENTS)]


def _text(attempt: int, exercise: str) -> str | None:
    written = result_of(attempt, "").written
    return next((answer.text for answer in written if answer.name == exercise), None)


def _contents(attempt: int) -> set[bytes]:
    return {files.read(one) for one in attachments(source_of(Submission(pk=attempt)))}


def _numbers(given: list[bool]) -> list[int]:
    return [number for number, is_given in enumerate(given, 1) if is_given]


def _is_settled(book: Gradebook, student: Person, name: str) -> bool:
    return bool(book.personal("excuse", student, name) or book.personal("override", student, name))
