import io
import zipfile

from tests.courses import make_course

# isort: split
from grader.batch import snapshots
from grader.course.upkeep.backup import back_up


def test_a_backup_holds_all_that_grading_reads_and_hidden_files_too(tmp_path):
    course = make_course(tmp_path / "course")
    folder = course.root / "assignments/ps1"
    (shared := tmp_path / "shared").mkdir()
    (shared / "x.csv").write_text("1")
    (shared / "back").symlink_to(folder)
    (folder / "linked").symlink_to(shared)
    (folder / ".notes").write_text("")
    back_up(course, file := io.BytesIO())
    taken = snapshots.take(course.assignment("ps1"), []).files
    graded = {name for name in taken if name.startswith("assignments/")}
    kept = set(zipfile.ZipFile(file).namelist())
    assert [name for name in graded if "linked" in name] == ["assignments/ps1/linked/x.csv"]
    assert graded | {"assignments/ps1/.notes"} <= kept
