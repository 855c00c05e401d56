"""Whose turn it is."""

from datetime import timedelta

import pytest

from tests.courses import client_for, hand_in, local, make_course, staff_member, student

# isort: split
from django.utils import timezone

from grader.course.models import BackgroundJob, Decision, Ownership, ProblemSet, Run, Submission
from grader.service import queue

ON_TIME = "2025-03-10 12:00"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path)


def upload(who, name="ps1", time=ON_TIME, **fields):
    return hand_in(who, name, time, status=None, uploader=student(who), **fields)


def previewed(number):
    run = Run.objects.create(submission_id=number, points=[], scores={}, mistakes={}, flags=[])
    Submission.objects.filter(pk=number).update(preview=run)
    return number


def turn(kind, not_of=(), not_in=()):
    return [item.number for item in queue.next_round(kind, {"ps1": "v2"}, not_of, not_in)]


def test_many_uploads_gain_no_more_turns(course):
    *_, latest = (upload(1) for _ in range(30))
    second, third = upload(2), upload(3, "ps2")
    assert turn("preview") == [latest, second, third]
    assert turn("preview", not_of=[student(1).team_id]) == [second, third]
    assert turn("preview", not_in=["ps1"]) == [third]


def test_work_of_no_known_team_does_not_share_a_turn(course):
    numbers = [hand_in(1, "ps1", ON_TIME, status=None) for _ in range(3)]
    Ownership.objects.all().delete()
    assert turn("grade") == numbers


def test_each_submission_waits_in_one_place(course):
    fresh, checked = upload(1), previewed(upload(2))
    from_the_lms = hand_in(3, "ps1", None, status=None)
    practice = previewed(upload(4, "ps2", "2025-06-02 12:00"))
    old = hand_in(4, "ps1", ON_TIME)
    regraded = hand_in(3, "ps3", ON_TIME, uploader=student(3))
    ProblemSet.objects.filter(name="ps2").update(published_at=local("2025-06-01 12:00"))
    assert [turn(kind) for kind in queue.KINDS] == [
        [fresh],
        [checked, from_the_lms],
        [],
        [practice],
        [regraded],
    ]
    BackgroundJob.objects.create(kind="regrade", problem_set_id="ps1")
    assert turn("regrade") == [old]


def test_a_published_set_stays_hidden_for_a_team_with_an_extension(course):
    extended, other = (previewed(upload(who, time="2025-06-02 12:00")) for who in (1, 2))
    ProblemSet.objects.update(published_at=local("2025-06-01 12:00"))
    Decision.objects.create(
        kind="extension", problem_set_id="ps1", person=student(1), value="2099-01-01T00:00+00:00"
    )
    unrevealed = queue.unrevealed(course)
    for kind, number in ("grade", extended), ("published", other):
        assert [one.id for one in queue.waiting(kind, {}, unrevealed)] == [number]


def test_health_gives_depth_and_age_and_fails_without_a_dispatcher(course):
    upload(1, recorded_at=timezone.now() - timedelta(hours=1))
    previewed(upload(2))
    response = client_for(course, staff_member("ta")).get("/health")
    assert (response.status_code, "dispatcher" in response.json()["status"]) == (503, True)
    found = response.json()["queue"]
    assert [one["waiting"] for one in found.values()] == [1, 2, 0]
    assert found["previews"]["seconds"] >= 3600 and found["chores"]["seconds"] == 0
