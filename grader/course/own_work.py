"""What a student may know of a set. Until it is revealed, none of this rests on a hidden test."""

import zipfile
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import IO

from django.utils import timezone

from grader.course import attempts, exports
from grader.course.attempts import History
from grader.course.folder import Course
from grader.course.gradebook import Gradebook, Total
from grader.course.models import File, Person, Release, Submission
from grader.course.runs import ANOTHER_SET, UNTOUCHED, result_of
from grader.course.standing import Standing
from grader.intake.names import is_attachment
from grader.report import report_html

NOT_COUNTED = "This attempt does not count. Nothing here changes your grade."
REJECTED = attempts.UNREADABLE, attempts.TOO_LATE, attempts.OUT_OF_DAYS, attempts.PASSED_OVER


@dataclass(frozen=True)
class OwnAttempt:
    number: int
    handed_in_at: datetime | None
    digest: str
    files: list[str]
    #: Who uploaded it; empty for what came from an LMS.
    sender: str
    fate: str
    has_preview: bool
    has_report: bool
    #: Whether there is more for the student to see soon.
    is_waiting: bool
    #: Its preview found none of the set's answers.
    is_empty: bool

    @property
    def counts(self) -> bool:
        return self.fate in (attempts.COUNTS, attempts.CHOSEN)

    @property
    def is_loose(self) -> bool:
        """Whether it is a PDF or photos with no notebook."""
        return _is_loose(self.files)

    @property
    def is_rejected(self) -> bool:
        """Whether it was meant to count, and cannot."""
        return self.fate in REJECTED


class OwnSet:
    def __init__(self, book: Gradebook, student: Person, name: str, is_released: bool) -> None:
        self.book, self.student, self.name = book, student, name
        start = book.policy.schedule(name).release
        self.is_published = name in book.sets and bool(book.sets[name].published_at)
        has_begun = self.is_published or not start or start <= timezone.now()
        self.has_handout = is_released and has_begun
        self._recorded = book.history(student, name)
        self.window = self._recorded.window
        self.is_visible = self.has_handout or self.is_published or bool(self._recorded.fates)

    @property
    def title(self) -> str:
        return self.book.course.assignment(self.name).title

    @property
    def is_extended(self) -> bool:
        return self.window.due != self.book.policy.schedule(self.name).due

    @property
    def is_excused(self) -> bool:
        return bool(self.book.personal("excuse", self.student, self.name))

    @cached_property
    def revealed(self) -> Standing | None:
        """The grade, once the set is published and no extension holds it open for this team."""
        standing = self.book.standing(self.student, self.name) if self.is_published else None
        return standing if standing and standing.is_closed else None

    @cached_property
    def history(self) -> History:
        """The gradebook's, but it knows that a file is unreadable as soon as the preview does."""
        own = [attempt for attempt, _ in self._recorded.fates]
        unreadable = {
            key for key, (_, status, _) in self._previews.items() if status == "unreadable"
        }
        for place, one in enumerate(own):
            if one.id in unreadable and not one.status:
                own[place] = one._replace(status="unreadable")
        return attempts.sift(own, self.window, self.book.policy, self.chosen)

    @property
    def chosen(self) -> int | None:
        return next((one.id for one, fate in self._recorded.fates if fate == attempts.CHOSEN), None)

    @property
    def days_left(self) -> int:
        returned = 0 if self.is_excused else self._recorded.late_days - self.history.late_days
        return self.book.days_left(self.student) + returned

    @cached_property
    def attempts(self) -> list[OwnAttempt]:
        """The latest first."""
        published_at = self.book.sets[self.name].published_at if self.is_published else None
        files, made = defaultdict(list), []
        stored = File.objects.filter(submission__in=list(self._previews)).order_by("id")
        for number, path in stored.values_list("submission", "path"):
            files[number].append(path)
        is_marked = self.history.counted and self.book.scheme(self.name).rubrics
        beside = {one.id for one in self.history.beside(self.book.policy) if is_marked}
        for one, fate in reversed(self.history.fates):
            sender, preview, flags = self._previews.get(one.id, (None, None, None))
            if one.id in beside and _is_loose(files[one.id]):
                fate = attempts.ATTACHED
            # The gradebook calls it too late if the set was opened again, and has closed since.
            is_practice = fate == attempts.TOO_LATE and published_at and one.time > published_at
            has_report = bool(self.revealed and one.id in self._graded)
            made.append(
                OwnAttempt(
                    one.id,
                    one.handed_in_at,
                    one.digest,
                    files[one.id],
                    sender or "",
                    attempts.PRACTICE if is_practice and self.revealed else fate,
                    has_preview=bool(preview),
                    has_report=has_report,
                    is_waiting=not has_report if self.revealed else bool(sender and not preview),
                    is_empty=any(ANOTHER_SET in why or UNTOUCHED in why for why, _ in flags or ()),
                )
            )
        return made

    @property
    def is_empty(self) -> bool:
        return any(one.counts and one.is_empty for one in self.attempts)

    def attempt(self, number: int) -> OwnAttempt | None:
        return next((one for one in self.attempts if one.number == number), None)

    def report(self, attempt: OwnAttempt) -> bytes | None:
        if not attempt.has_report:
            return None
        if attempt.counts:
            return exports.report(self.book, self.name, [self.student])
        result = result_of(attempt.number, self.student.name)
        return report_html(replace(result, written=[], notes=[NOT_COUNTED, *result.notes]))

    def notebook(self, is_worked: bool) -> tuple[str, bytes] | None:
        if not self.has_handout or (is_worked and not self.revealed):
            return None
        releases = Release.objects.values_list("file_name", "worked" if is_worked else "handout")
        name, content = releases.get(pk=self.name)
        return "solutions-" * is_worked + name, bytes(content)

    @cached_property
    def _graded(self) -> set[int]:
        return {one.id for one, _ in self._recorded.fates if one.status}

    @cached_property
    def _previews(self) -> dict[int, tuple[str | None, str | None, list[list[str]] | None]]:
        """Each attempt's uploader, and the status and flags of its preview."""
        rows = Submission.objects.filter(pk__in=[one.id for one, _ in self._recorded.fates])
        columns = rows.values_list("id", "uploader__name", "preview__status", "preview__flags")
        return {number: (sender, status, flags) for number, sender, status, flags in columns}


def _is_loose(files: list[str]) -> bool:
    return bool(files) and all(map(is_attachment, files))


def own_sets(book: Gradebook, student: Person) -> list[OwnSet]:
    """Those that the student can see."""
    released = set(Release.objects.values_list("pk", flat=True))
    sets = [OwnSet(book, student, name, name in released) for name in book.course.names]
    return [one for one in sets if one.is_visible]


def own_set(course: Course, student: Person, name: str) -> OwnSet | None:
    sets = own_sets(Gradebook(course, team=student.team_id), student)
    return next((one for one in sets if one.name == name), None)


def unchecked_since(student: Person, name: str, number: int) -> datetime | None:
    """When they uploaded this, if the graders have not come to it yet."""
    own = Submission.objects.filter(pk=number, problem_set=name, uploader=student)
    return own.filter(preview=None, run=None).values_list("handed_in_at", flat=True).first()


def total(sets: list[OwnSet]) -> Total | None:
    """None while it would give away the grade of a set that is open again."""
    published = [one for one in sets if one.is_published]
    if not published or not all(one.revealed for one in published):
        return None
    return published[0].book.total(published[0].student)


def write_files(attempt: OwnAttempt, out: IO[bytes]) -> None:
    """A lone file as it came; several in a zip."""
    files = File.objects.filter(submission=attempt.number).order_by("id")
    if len(attempt.files) == 1:
        out.write(files.get().content)
        return
    with zipfile.ZipFile(out, "w") as archive:
        for file in files.iterator(1):
            archive.writestr(file.path, bytes(file.content))
