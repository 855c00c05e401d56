"""A full disk of ours is never a student's zero. Each test has a small disk of its own."""

import tempfile

import pytest

from grader.errors import UserError
from grader.submission import FlagCode
from tests.disks import leave_free
from tests.sets import DOUBLE, TOTAL, grade, judge_for

SAVES = "np.save('table.npy', np.ones(2**19))"
READS = "def total(numbers):\n    return sum(numbers) * np.load('table.npy')[0]"
#: The disk is full only for a moment, and the error is swallowed.
BRIEFLY = """
    import os
    def total(numbers):
        try:
            np.save("brief.npy", np.ones(2**19))
            return sum(numbers)
        except OSError:
            return None
        finally:
            os.remove("brief.npy")"""
MAPS = """
    def total(numbers):
        np.memmap("map", mode="w+", shape=2**22)[:] = 1
        return sum(numbers)"""


@pytest.fixture
def judge(small_disk, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    with judge_for(tmp_path / "set", files={"solutions.py": f"{TOTAL}\n{DOUBLE}"}) as judge:
        judge.prove()
        yield judge


def test_right_work_that_finds_no_room_is_our_error_until_there_is_room(judge, small_disk):
    works = [
        ((SAVES, READS), {}),
        ((BRIEFLY,), {}),
        ((MAPS,), {}),
        ((TOTAL,), {"large.csv": bytes(2**21)}),
    ]
    with leave_free(small_disk, 1.5):
        for cells, files in works:
            result = grade(judge, *cells, DOUBLE, files=files)
            assert (result.status, result.score) == ("error", None), cells
            assert [flag.code for flag in result.flags] == [FlagCode.DISK_FULL]
    for cells, files in works:
        assert grade(judge, *cells, DOUBLE, files=files).score == 3


@pytest.mark.parametrize(
    "body",
    [
        "raise OSError(28, 'No space left on device')",
        "try: [open(str(n), 'wb').write(bytes(2**22)) for n in range(20)]\n    finally: sleep(1)",
    ],
    ids=["only says so", "passes its own limit"],
)
def test_a_student_cannot_blame_our_disk(judge, body):
    result = grade(judge, f"from time import sleep\ndef total(numbers):\n    {body}", DOUBLE)
    assert result.score == 1 and FlagCode.DISK_FULL not in {flag.code for flag in result.flags}


def test_with_no_room_at_all_a_set_is_refused_with_the_cause(judge, small_disk):
    with leave_free(small_disk, 0), pytest.raises(UserError, match=r"is full\. Make room"):
        judge.prove()
