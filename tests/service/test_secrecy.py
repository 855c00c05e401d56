"""Before publication, nothing that a student or a stranger sees depends on a hidden run.

No test here measures time. A hidden run is held for as long as the test likes, and whatever
depended on it would then differ, or never come.
"""

import contextlib
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.courses import client_for, make_course, notebook, staff_member, student
from tests.service.running import (
    Cluster,
    Service,
    graded,
    is_running,
    open_set,
    reached,
    wait_until,
)
from tests.sets import DOUBLE, TOTAL, grade, write_set

# isort: split
from django.utils import timezone

from grader.assignment import load_assignment
from grader.batch import hidden, snapshots
from grader.batch.hidden import TeamRun
from grader.batch.pools import LocalPool
from grader.batch.workers import Interrupted
from grader.course.models import ProblemSet, Submission
from grader.service.dispatcher import SPARE

RIGHT, FULL_MARKS = notebook(TOTAL, DOUBLE), {"total": 2, "double": 1}
GATE = """
import os, tempfile, time, pytest
from pathlib import Path

@pytest.mark.exercise("double", points=0)
def test_gate(student):
    if "gate" in student:
        Path(tempfile.gettempdir(), f"{Path(student.gate).parent.name}.reached").touch()
        while not os.path.exists(student.gate):
            time.sleep(0.02)
"""
#: A form's token.
CHANGING = rb"[A-Za-z0-9]{64}"
MARKED = "import ctypes, time\nctypes.CDLL(None).prctl(15, b'hidden-run')\ntime.sleep(100)"


@pytest.mark.parametrize("where", ["local", "cluster"])
def test_held_hidden_runs_change_nothing_that_is_shown(tmp_path, where):
    course = make_course(tmp_path / "course", students=8, due={})
    (course.root / "assignments/ps1/test_gate.py").write_text(GATE)
    for name in "ps1", "ps2":
        open_set(name)
    ProblemSet.objects.filter(name="ps2").update(published_at=timezone.now())
    gate = tmp_path / "gate"

    def seen(who, number):
        pages = ["/health", "/api/sets", "/api/sets/ps1", f"/api/sets/ps1/attempts/{number}"]
        answers = [service.get(page, **service.as_student(who)) for page in pages]
        headers = [{**one.headers, "Date": ""} for one in answers]
        client = client_for(course, student(who))
        pages = ["/sets", "/sets/ps1", f"/sets/ps1/attempts/{number}"]
        shown = [client.get(page).content for page in pages]
        assert all(b"Sums" in page for page in shown)
        shown = [re.sub(CHANGING, b"", page) for page in shown]
        return [(one.status, one.data) for one in answers], headers, shown

    def seen_by(person):
        return client_for(course, person).get("/health").json()["queue"].get("grading")

    with contextlib.ExitStack() as cleanup:
        options = ["--workers", "1"]
        if where == "cluster":
            options = ["--cluster", cleanup.enter_context(Cluster(tmp_path / "dask", 1)).address]
        service = cleanup.enter_context(Service(course.root, *options))
        stuck = notebook(TOTAL, DOUBLE, f"gate = {str(gate)!r}")
        numbers = [service.upload(who, stuck) for who in range(1, SPARE + 3)]
        wait_until(
            lambda: reached(gate, tmp_path / "dask" if where == "cluster" else service.scratch)
        )
        # Every hidden worker is taken. Public checks and a published set's report still come.
        later, practice = service.upload(7, RIGHT), service.upload(8, RIGHT, "ps2")
        assert graded([practice]) == [FULL_MARKS]
        wait_until(lambda: not Submission.objects.filter(preview=None).exists())
        during = seen(1, numbers[0]), seen_by(student(1)), seen_by(staff_member("ta"))
        gate.touch()
        assert graded([*numbers, later]) == [FULL_MARKS] * (len(numbers) + 1)
        after = seen(1, numbers[0]), seen_by(student(1)), seen_by(staff_member("ta"))
    assert during[:2] == after[:2]
    # The control: there was a difference to be seen.
    assert during[2]["waiting"] >= len(numbers) and after[2]["waiting"] == 0


def run_cell(cell, judge):
    return grade(judge, cell).status


def wait_for(gate, judge):
    Path(tempfile.gettempdir(), f"{gate.parent.name}.reached").touch()
    while not gate.exists():
        time.sleep(0.02)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    folder = write_set(tmp_path_factory.mktemp("set"), settings="[limits]\ncell_seconds = 60")
    return snapshots.take(load_assignment(folder), [])


@pytest.fixture
def beside_a_hidden_run(snapshot, tmp_path):
    """Starts team 1's hidden run, then a call that lasts until the gate is made."""

    def marked():
        with contextlib.suppress(psutil.Error):
            family = psutil.Process().children(recursive=True)
            return next((one for one in family if one.name() == "hidden-run"), None)

    def start(whose):
        future = pool.submit(snapshot, partial(run_cell, MARKED), TeamRun(1, is_hidden=True))
        run = wait_until(marked)
        pool.submit(snapshot, partial(wait_for, tmp_path / "gate"), whose)
        wait_until(lambda: reached(tmp_path / "gate", tempfile.gettempdir()))
        return run, future

    with contextlib.closing(LocalPool(2)) as pool:
        yield start
    wait_until(lambda: not marked())


def test_a_hidden_run_stands_still_while_another_teams_run_is_shown(
    beside_a_hidden_run, tmp_path, monkeypatch
):
    monkeypatch.setattr(hidden, "STUCK_SECONDS", 600)
    run, _ = beside_a_hidden_run(TeamRun(2, is_hidden=False))
    assert run.status() == psutil.STATUS_STOPPED and len(run.cpu_affinity()) == 1
    (tmp_path / "gate").touch()
    wait_until(lambda: run.status() == psutil.STATUS_SLEEPING)


def test_as_a_control_it_goes_on_beside_a_call_that_runs_no_students_code(beside_a_hidden_run):
    run, future = beside_a_hidden_run(None)
    assert run.status() == psutil.STATUS_SLEEPING and not future.done()


def test_a_teams_hidden_run_is_gone_before_its_own_shown_run(beside_a_hidden_run):
    run, future = beside_a_hidden_run(TeamRun(1, is_hidden=False))
    assert not is_running(run) and isinstance(future.exception(60), Interrupted)


def test_a_stuck_public_check_does_not_stop_all_grading(beside_a_hidden_run, monkeypatch):
    monkeypatch.setattr(hidden, "STUCK_SECONDS", 0.1)
    run, _ = beside_a_hidden_run(TeamRun(2, is_hidden=False))
    wait_until(lambda: run.status() == psutil.STATUS_SLEEPING)
