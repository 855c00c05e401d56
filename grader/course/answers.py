"""The written answers that count, as a marker needs them."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Max

from grader.course.attempts import UNREADABLE
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.grading import source_of
from grader.course.models import Decision, Person, Submission
from grader.course.runs import result_of
from grader.course.standing import Ruling, Standing, steps_given
from grader.intake import attachments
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
        given = steps_given(self.mark.value, steps) if self.mark else None
        return [number for number, is_given in enumerate(given or (), 1) if is_given]

    def text(self) -> str | None:
        written = result_of(self.attempt, "").written
        return next((answer.text for answer in written if answer.name == self.exercise), None)

    def attachments(self, course: Course) -> list[File]:
        return attached(course, Submission.objects.get(pk=self.attempt))


def attached(course: Course, attempt: Submission) -> list[File]:
    """Also what came with no notebook, such as a partner's PDF, unless it came on a later day."""
    name, beside = attempt.problem_set_id, list[int]()
    if attempt.team_id:
        book = Gradebook(course, name, attempt.team_id)
        history = book.history(book.students[0], name)
        beside = [
            one.id
            for one, fate in history.fates
            if fate == UNREADABLE and one.id != attempt.id
            if course.policy.days_late(history.window.due, one.handed_in_at) <= history.late_days
        ]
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


def _is_settled(book: Gradebook, student: Person, name: str) -> bool:
    return bool(book.personal("excuse", student, name) or book.personal("override", student, name))
