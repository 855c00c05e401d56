"""What waits for staff: counted quickly for the whole course, and listed exactly for one set."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from grader.course.attempts import UNREADABLE, Attempt
from grader.course.folder import Course
from grader.course.gradebook import SUBJECT, Gradebook, unmatched
from grader.course.models import Decision, Person, ProblemSet, RegradeRequest, Release, Submission
from grader.course.standing import Standing

NEEDS_A_LOOK = ("review", "error", "unreadable")


@dataclass(frozen=True)
class Backlog:
    stage: str
    teams: int
    to_grade: int
    to_match: int
    to_review: int
    to_mark: int
    to_answer: int


@dataclass(frozen=True)
class Case:
    """A team's work that a person must look at."""

    attempt: int
    students: list[Person]
    state: str
    reasons: list[str]


def queue(book: Gradebook, name: str) -> list[Case]:
    cases: dict[int, Case] = {}
    for student in book.enrolled:
        standing = book.standing(student, name)
        if standing.state in NEEDS_A_LOOK and (attempt := shown(standing)):
            reasons = standing.doubts or [reason for reason, _ in attempt.flags or ()]
            case = cases.setdefault(attempt.id, Case(attempt.id, [], standing.state, reasons))
            case.students.append(student)
    return [cases[attempt] for attempt in sorted(cases)]


def shown(standing: Standing) -> Attempt | None:
    """The attempt that counts; else the latest that could not be read; else the latest."""
    latest_first = standing.history.fates[::-1]
    ranked = (one for one, _ in sorted(latest_first, key=lambda pair: pair[1] != UNREADABLE))
    return standing.history.counted or next(ranked, None)


def is_untimed(standing: Standing) -> bool:
    """Whether it counts as on time only because nobody knows when it came."""
    counted = standing.history.counted
    return bool(counted and not counted.handed_in_at and standing.history.window.due)


def backlogs(course: Course) -> dict[str, Backlog]:
    """Counted by the database, which knows no late days and takes the latest attempt to be the
    last recorded. So in rare cases it differs from a set's own pages."""
    published = dict(ProblemSet.objects.values_list("name", "published_at"))
    released = set(Release.objects.values_list("problem_set", flat=True))
    work = Submission.objects.values_list("problem_set")
    teams = dict(work.annotate(Count("team", distinct=True)))
    to_grade, to_match = _by_set(Submission.objects.filter(run=None)), _by_set(unmatched())
    to_review, to_mark = _to_decide(course, published)
    asked = RegradeRequest.objects.filter(replied_at=None)
    to_answer = Counter(asked.values_list("submission__problem_set", flat=True))
    return {
        name: Backlog(
            "published" if published.get(name) else _stage(course, name, released, name in teams),
            teams.get(name, 0),
            *(count[name] for count in (to_grade, to_match, to_review, to_mark, to_answer)),
        )
        for name in course.names
    }


def _stage(course: Course, name: str, released: set[str], has_work: bool) -> str:
    """A set that is handed out through an LMS has work, and no release."""
    policy, now = course.policy, timezone.now()
    start, due = policy.schedule(name).release, policy.schedule(name).due
    if not has_work and (name not in released or (start and now < start)):
        return "not released"
    return "closed" if due and policy.end(due, policy.late_days_per_set) <= now else "open"


def _to_decide(course: Course, published: dict[str, Any]) -> tuple[Counter[str], Counter[str]]:
    """How many teams need a look, and how many answers a mark, in each set."""
    readable = Max("id", filter=~Q(run__status="unreadable") | Q(run=None))
    by_team = _candidates(course, published).values("team", "problem_set")
    last = by_team.annotate(last=Coalesce(readable, Max("id"))).values("last")
    is_accepted = Q(id__in=_holding("acceptance").values("submission"))
    questions = {name: course.assignment(name).written for name in course.names}
    written = {name: [q for q in own if own[q]] for name, own in questions.items()}
    marks = Decision.objects.filter(submission=OuterRef("id"), kind__in=["mark", "override"])
    marks = marks.filter(exercise__in={one for own in written.values() for one in own})
    marked = marks.values("submission").annotate(n=Count("exercise", distinct=True)).values("n")
    rows = (
        Submission.objects.filter(id__in=last)
        .values_list("problem_set", "run__status")
        .annotate(
            teams=Count("id"),
            ok=Count("id", filter=is_accepted),
            n=Sum(Coalesce(Subquery(marked), 0)),
        )
    )
    to_review, to_mark = Counter[str](), Counter[str]()
    for name, status, teams, accepted, done in rows:
        to_review[name] += teams - accepted if status in NEEDS_A_LOOK else 0
        if status in ("graded", "review"):
            to_mark[name] += max(teams * len(written.get(name, ())) - done, 0)
    return to_review, to_mark


def _candidates(course: Course, published: dict[str, Any]) -> QuerySet[Submission]:
    """Attempts that may count, of teams whose grade is not settled in another way."""
    policy, too_late = course.policy, Q(pk__in=[])
    for name in course.names:
        due = policy.schedule(name).due
        ends = [due and policy.end(due, policy.late_days_per_set), published.get(name)]
        if end := min(filter(None, ends), default=None):
            too_late |= Q(problem_set=name, handed_in_at__gte=end)
    earlier = Submission.objects.filter(
        id__lt=OuterRef("id"), digest=OuterRef("digest"), team=OuterRef("team")
    )
    is_repeat = Exists(earlier.filter(problem_set=OuterRef("problem_set")))
    chosen, withdrawn = (_holding("choice").filter(value=value) for value in (True, False))
    in_time = ~too_late | _of_teams_with(_holding("extension"))
    usual = in_time & ~_of_teams_with(chosen) & ~Q(id__in=withdrawn.values("submission"))
    return (
        Submission.objects.filter(team__in=Person.objects.filter(left_at=None).values("team"))
        .filter((usual & ~is_repeat) | Q(id__in=chosen.values("submission")))
        .exclude(_of_teams_with(_holding("excuse", "override")))
    )


def _of_teams_with(decisions: QuerySet[Decision]) -> Q:
    """Such decisions are few, and listing them is far quicker than a look for each attempt."""
    owner = Coalesce("person__team", "submission__team")
    teams = defaultdict(list)
    for name, team in decisions.values_list("problem_set", owner):
        teams[name].append(team)
    each = [Q(problem_set=name, team__in=own) for name, own in teams.items()]
    return Q(Q(pk__in=[]), *each, _connector=Q.OR)


def _holding(*kinds: str) -> QuerySet[Decision]:
    by_subject = Decision.objects.filter(kind__in=kinds, exercise="").values(*SUBJECT)
    latest = by_subject.annotate(last=Max("id")).values("last")
    return Decision.objects.filter(id__in=latest, value__isnull=False)


def _by_set(submissions: QuerySet[Submission]) -> Counter[str]:
    return Counter(submissions.values_list("problem_set", flat=True))
