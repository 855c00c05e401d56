"""The work that waits, most urgent first. The gradebook is the queue, so a crash loses nothing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from grader.course.grades.changes import outdated
from grader.course.handins.runs import Slot
from grader.course.models import Chore, Submission

Kind = Literal["preview", "grade", "regrade", "practice", "recheck"]
#: With the place for each one's result.
KINDS: dict[Kind, Slot] = {
    "preview": "preview",
    "grade": "run",
    "regrade": "proposed",
    "practice": "run",
    "recheck": "preview",
}
#: The most teams in one round.
ROUND = 100
AFTER_PUBLICATION = Q(uploader__isnull=False, handed_in_at__gt=F("problem_set__published_at"))
LACKS_PREVIEW = Q(uploader__isnull=False, preview=None)


@dataclass(frozen=True)
class Item:
    kind: Kind
    number: int
    name: str
    #: Its team. Work of no known team is its own.
    owner: int


def waiting(kind: Kind, fingerprints: Mapping[str, str]) -> QuerySet[Submission]:
    """A regrade is to the version that `fingerprints` has for its set."""
    if KINDS[kind] == "preview":
        return Submission.objects.filter(LACKS_PREVIEW, run__isnull=kind == "preview")
    if kind == "regrade":
        found = Submission.objects.none()
        for chore in open_chores().filter(kind=Chore.Kind.REGRADE, problem_set__in=fingerprints):
            found |= to_regrade(chore, fingerprints[chore.problem_set_id]).exclude(run=None)
        return found
    ungraded = Submission.objects.filter(~LACKS_PREVIEW, run=None)
    return ungraded.filter(AFTER_PUBLICATION if kind == "practice" else ~AFTER_PUBLICATION)


def to_regrade(chore: Chore, fingerprint: str) -> QuerySet[Submission]:
    untried = outdated(chore.problem_set_id, fingerprint, again=True)
    return untried.exclude(proposed__fingerprint=fingerprint, proposed__at__gte=chore.at)


def open_chores() -> QuerySet[Chore]:
    return Chore.objects.filter(done_at=None).defer("page").order_by("id")


def next_round(
    kind: Kind, fingerprints: Mapping[str, str], not_of: Collection[int], not_in: Collection[str]
) -> list[Item]:
    """Each team's latest, those first who have waited longest. Many uploads gain no more turns."""
    rows = (
        waiting(kind, fingerprints)
        .exclude(problem_set__in=not_in)
        .annotate(owner=Coalesce("team", -F("id"), output_field=Submission._meta.pk))
        .exclude(owner__in=not_of)
        .values("problem_set", "owner")
        .annotate(first=Min("id"), latest=Max("id"))
        .order_by("first")
    )
    return [Item(kind, row["latest"], row["problem_set"], row["owner"]) for row in rows[:ROUND]]


def depths() -> dict[str, dict[str, float]]:
    """For each kind of work: how much waits, and for how many seconds the oldest has."""
    queues = {
        "previews": (waiting("preview", {}), "recorded_at"),
        "grading": (Submission.objects.filter(run=None), "recorded_at"),
        "chores": (open_chores(), "at"),
    }
    now, found = timezone.now(), {}
    for name, (rows, since) in queues.items():
        count, oldest = rows.aggregate(count=Count("pk"), oldest=Min(since)).values()
        found[name] = {
            "waiting": count,
            "seconds": round((now - (oldest or now)).total_seconds(), 1),
        }
    return found
