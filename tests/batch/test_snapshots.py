"""A worker's copy of a set is the set, whatever lies in its folder."""

from grader.assignment import load_assignment
from grader.batch import snapshots
from grader.sandbox.host import scratch
from tests.sets import write_set


def test_a_copy_has_the_same_data_and_fingerprint(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (shared / "digits.csv").write_text("1,2")
    files = {"data/tools.py": "", "data/.DS_Store": "", "hidden/key.py": ""}
    folder = write_set(tmp_path / "assignments/sums", files=files)
    (folder / "data/linked").symlink_to(shared)
    (folder / "data/up").symlink_to(folder)
    fingerprint = load_assignment(folder).fingerprint
    for cache in "data/__pycache__", "hidden/__pycache__":
        (folder / cache).mkdir()
        (folder / cache / "tools.pyc").write_bytes(b"left by an import")

    original = load_assignment(folder)
    scratch.fill(tmp_path / "copy", snapshots.take(original, []).files)
    copy = load_assignment(tmp_path / "copy/assignments/sums")

    assert original.data == copy.data == {"data/linked/digits.csv": b"1,2", "data/tools.py": b""}
    assert original.fingerprint == copy.fingerprint == fingerprint
