"""Whose each submission is. That is settled when it arrives, and changes only by a decision."""

from collections.abc import Collection, Iterable, Sequence

from django.db.models import F, QuerySet

from grader.course.models import Ownership, Person, Submission


def give(submission: Submission, senders: Sequence[Person]) -> None:
    """To the team in whose name these students handed it in. Any earlier owners lose it."""
    members = Person.objects.filter(team=senders[0].team_id).order_by("id")
    time = submission.handed_in_at or submission.recorded_at
    owners = [one for one in members if not one.left_at or time <= one.left_at]
    if not any(sender in owners for sender in senders):
        owners += senders
    Ownership.objects.filter(submission=submission).delete()
    Ownership.objects.bulk_create(
        Ownership(submission=submission, person=one, is_sender=one in senders) for one in owners
    )


def work_of(students: Iterable[Person]) -> QuerySet[Submission]:
    owned = Ownership.objects.filter(person__in=students)
    return Submission.objects.filter(id__in=owned.values("submission"))


def published(work: QuerySet[Submission]) -> QuerySet[Submission]:
    """Practice aside."""
    found = work.exclude(problem_set__published_at=None)
    return found.exclude(handed_in_at__gt=F("problem_set__published_at"))


def share(members: Collection[Person], with_published: bool) -> None:
    """Each member gets the others' work. Nobody's own work for a published set is displaced."""
    work = work_of(members)
    for member in members:
        theirs = work.filter(problem_set__published_at=None)
        if with_published:
            own_sets = published(work_of([member])).values("problem_set")
            theirs = work.exclude(problem_set__in=own_sets)
        numbers = theirs.values_list("id", flat=True)
        rows = [Ownership(submission_id=number, person=member) for number in numbers]
        Ownership.objects.bulk_create(rows, ignore_conflicts=True)


def unshare(members: Collection[Person]) -> None:
    """Each keeps what they handed in. If nobody knows who did that, all keep it."""
    rows = Ownership.objects.filter(person__in=members)
    of_known_sender = rows.filter(is_sender=True).values("submission")
    rows.filter(is_sender=False, submission__in=of_known_sender).delete()
