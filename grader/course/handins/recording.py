"""Takes hand-ins into the gradebook, once each."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from grader.course.grades.decisions import Conflict, note
from grader.course.grades.working import plural
from grader.course.handins.runs import flags_to_store
from grader.course.models import File, Participant, Person, ProblemSet, Submission
from grader.course.people.roster import form_team
from grader.course.policy import Policy
from grader.errors import UserError
from grader.intake import contents
from grader.lms.downloads import HandIn
from grader.lms.matching import Match, match, participants
from grader.lms.times import Times

#: Enough to spare most commits, and few enough that no upload waits long for its turn.
AT_ONCE = 50
Files = Sequence[tuple[str, bytes]]
SAME_AS_EARLIER = (
    "These are the files of an earlier attempt, and a later one counts. If they were handed in "
    "again, give their time, or choose that attempt."
)
SAME_BUT_LATER = (
    "The same files were recorded with an earlier time, which stands. If that time was wrong, "
    "withdraw the earlier submission."
)


@dataclass(frozen=True)
class Recorded:
    label: str
    submission: Submission
    is_new: bool
    problem: str


def record(
    name: str, hand_ins: Sequence[HandIn], times: Times | None, policy: Policy, by: str
) -> list[Recorded]:
    students = list(Person.objects.filter(role=Person.Role.STUDENT))
    matches = match(hand_ins, times, students)
    from_moodle = [one for one in matches if one.hand_in.lms == "moodle" and one.students]
    if times and times.worksheet and from_moodle and not any(one.time for one in from_moodle):
        raise UserError(
            "The worksheet has none of these hand-ins, so nothing was recorded. "
            "Download it from the same Moodle assignment as the zip."
        )
    if times and times.worksheet:
        keep_worksheet(name, times)
    register = _Register(ProblemSet.objects.get_or_create(name=name)[0], policy, by)
    recorded: list[Recorded] = []
    for start in range(0, len(matches), AT_ONCE):
        with transaction.atomic():
            recorded += register.enter(matches[start : start + AT_ONCE])
    return recorded


def account(recorded: Sequence[Recorded]) -> tuple[str, dict[str, list[str]]]:
    """What staff are told: how many are new, and the hand-ins that have each problem."""
    new, problems = sum(one.is_new for one in recorded), defaultdict(list)
    for one in filter(lambda one: one.problem, recorded):
        problems[one.problem].append(f"#{one.submission.id} {one.label}")
    known = f"; {len(recorded) - new} were known" * (new < len(recorded))
    return f"Recorded {plural(new, 'new submission')}{known}.", problems


def store(submission: Submission, files: Files) -> None:
    submission.save()
    File.objects.bulk_create(File(submission=submission, path=p, content=c) for p, c in files)


def digest_of(files: Files) -> str:
    """A lone file's SHA-256, which a student can check; else that of all the files' hashes."""
    hashes = sorted(hashlib.sha256(content).hexdigest() for _, content in files)
    return hashes[0] if len(hashes) == 1 else hashlib.sha256(" ".join(hashes).encode()).hexdigest()


@transaction.atomic
def assign(number: int, student: Person, by: str, seen: int | None = None) -> Submission:
    """Say whose a submission is, where nothing matched or the wrong student did.

    `seen` is the team that it was shown to belong to, or 0 for none."""
    if not (submission := Submission.objects.filter(pk=number).first()):
        raise UserError(f"There is no submission #{number}. `grader status SET` lists them.")
    if seen is not None and submission.team_id not in (seen, student.team_id, None):
        names = Person.objects.filter(team=submission.team_id).values_list("name", flat=True)
        raise Conflict(
            f"#{number} has been given to {' and '.join(names)} meanwhile, and stays theirs. "
            "If that is wrong, change it on the attempt's page."
        )
    for owner in Person.objects.filter(team__submission=submission).exclude(team=student.team_id):
        event = f"#{number} was taken away, as it is another student's"
        note(event, by, problem_set_id=submission.problem_set_id, person=owner)
    submission.team_id = student.team_id
    submission.save(update_fields=["team"])
    note("assigned by hand", by, problem_set_id=submission.problem_set_id, submission=submission)
    return submission


class _Register:
    """Knows a hand-in again by its files, its owner and its time."""

    def __init__(self, problem_set: ProblemSet, policy: Policy, by: str) -> None:
        self._set, self._policy, self._by = problem_set, policy, by
        self._now = timezone.now()

    def enter(self, matches: Sequence[Match[Any]]) -> Iterable[Recorded]:
        for one in matches:
            team, problem = self._team(one)
            source = one.hand_in.source
            files, flags = contents(source)
            digest = digest_of(files)
            earlier, remark = self._known(one, digest, team)
            submission = earlier or Submission(
                problem_set=self._set,
                label=source.name,
                digest=digest,
                recorded_at=self._now,
                flags=flags_to_store(flags),
            )
            submission.team_id = submission.team_id or team
            submission.handed_in_at = one.time or submission.handed_in_at
            submission.lms = one.hand_in.lms or submission.lms
            submission.feedback_names = sorted({*submission.feedback_names, *one.feedback_names})
            if earlier:
                earlier.save(update_fields=["team", "handed_in_at", "lms", "feedback_names"])
            else:
                store(submission, files)
            is_assigned = earlier and earlier.team_id and not team
            remark = f"{'' if is_assigned else problem} {remark}".strip()
            yield Recorded(source.name, submission, not earlier, remark)

    def _team(self, one: Match[Any]) -> tuple[int | None, str]:
        if not one.students:
            return None, one.problem
        try:
            if len(one.students) > 1:
                form_team(one.students, self._policy, self._by)
        except UserError as refusal:
            return None, str(refusal)
        return one.students[0].team_id, one.problem

    def _known(
        self, one: Match[Any], digest: str, team: int | None
    ) -> tuple[Submission | None, str]:
        """The same hand-in as it was recorded before, and what staff should hear about that."""
        label, time = one.hand_in.source.name, one.time
        theirs = Q(id__in=Submission.objects.filter(digest=digest, label=label).values("id"))
        theirs |= Q(team=team) if team else Q()
        attempts = [
            a for a in Submission.objects.filter(theirs) if a.problem_set_id == self._set.pk
        ]
        same = sorted((a for a in attempts if a.digest == digest), key=lambda a: -a.id)
        others = [a for a in attempts if a.digest != digest]
        if not same:
            return None, ""
        if not time:
            if all(other.id < same[0].id or other.label != label for other in others):
                return same[0], ""
            if set(one.feedback_names) - {name for a in same for name in a.feedback_names}:
                return None, ""  # Canvas numbers each upload anew, so they went back to these files
            return same[0], SAME_AS_EARLIER
        if exact := next((a for a in same if a.handed_in_at in (None, time)), None):
            return exact, ""
        last = same[0].handed_in_at or time
        times = [other.handed_in_at for other in others if other.handed_in_at]
        is_corrected = time < last and not any(time < between < last for between in times)
        if is_corrected or last in times:  # two hand-ins at one time: a worksheet was out of date
            return same[0], f"Its hand-in time is now {self._policy.show(time)}."
        is_repeat = same[0].label == label and not any(last < between < time for between in times)
        return None, SAME_BUT_LATER * (is_repeat and last < time)


@transaction.atomic
def keep_worksheet(name: str, times: Times) -> None:
    """Moodle takes grades back only in the rows of its own worksheet."""
    if not times.worksheet:
        raise UserError("That is not Moodle's grading worksheet. Download it from the assignment.")
    kept = {"worksheet": asdict(times.worksheet)}
    problem_set, _ = ProblemSet.objects.update_or_create(kept, name=name)
    students = list(Person.objects.filter(role=Person.Role.STUDENT))
    Participant.objects.bulk_create(
        [
            Participant(problem_set=problem_set, person=person, identifier=identifier)
            for person, identifier in dict(participants(times, students)).items()
        ],
        update_conflicts=True,
        unique_fields=["problem_set", "person"],
        update_fields=["identifier"],
    )
