"""The written answers that count, as a marker needs them."""

from dataclasses import dataclass

from grader.course.gradebook import Gradebook
from grader.course.grading import source_of
from grader.course.models import Person, Submission
from grader.course.runs import result_of
from grader.intake import attachments
from grader.intake.files import File


@dataclass(frozen=True)
class Answer:
    attempt: int
    exercise: str
    students: list[Person]
    is_marked: bool
    #: The number of its latest mark, or 0.
    seen: int

    def text(self) -> str | None:
        written = result_of(self.attempt, "").written
        return next((answer.text for answer in written if answer.name == self.exercise), None)

    def attachments(self) -> list[File]:
        return attachments(source_of(Submission.objects.get(pk=self.attempt)))


def to(book: Gradebook, name: str, exercise: str) -> list[Answer]:
    """In the order of their arrival, which gives no name away."""
    answers = []
    for students, standing in book.counted(name):
        if standing.history.counted and standing.earned:
            mark, is_marked = (
                standing.ruling("mark", exercise),
                standing.earned[exercise] is not None,
            )
            attempt = standing.history.counted.id
            answers.append(Answer(attempt, exercise, students, is_marked, mark.id if mark else 0))
    return sorted(answers, key=lambda answer: answer.attempt)
