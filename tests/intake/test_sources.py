import os
import pickle
import zipfile
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context

import pytest

from grader.errors import UserError
from grader.intake import Unreadable, find_sources, read_submission


def names(*paths, ignore=()):
    return [source.name for source in find_sources(paths, ignore)]


def test_each_file_or_subfolder_is_one_submission(desk):
    work = ["s1.ipynb", "s1.pdf", "s2/hw.ipynb", "s3.ipynb.txt", "s.4.py", "s5.pdf", ".s6.ipynb"]
    clutter = [".DS_Store", "._s1.ipynb", "Thumbs.db", ".ipynb_checkpoints/a.ipynb", "~$s1.docx"]
    desk.fill(dict.fromkeys(work + clutter, desk.notebook()))
    (desk.folder / "s7").mkdir()
    assert names(desk.folder) == ["s6", "s.4", "s1", "s2", "s3", "s5", "s7"]
    assert desk.read_all()["s1"].flags == []
    assert "empty" in desk.read_all()["s7"].reason


def test_files_given_one_by_one(desk):
    paths = [desk.put(name, desk.notebook()) for name in ["s1.ipynb", "s1.pdf", "s2.ipynb"]]
    assert names(*paths, paths[0]) == ["s1", "s2"]


def test_a_missing_path_or_an_empty_folder_is_the_users_error(desk):
    with pytest.raises(UserError, match="No such file"):
        find_sources([desk.folder / "missing"])
    with pytest.raises(UserError, match="No submissions"):
        find_sources([desk.folder])


@pytest.mark.parametrize("out", ["out", "results/ps5", "s1/out"])
def test_the_output_folder_is_left_out(desk, out):
    desk.fill({"s1/hw.ipynb": desk.notebook(), f"{out}/grades.csv": ""})
    (source,) = find_sources([desk.folder], [desk.folder / out])
    assert (source.name, read_submission(source, []).files) == ("s1", {})


def test_the_class_folder_cannot_be_the_output_folder(desk):
    with pytest.raises(UserError, match="another output folder"):
        find_sources([desk.folder], [desk.folder])


@pytest.mark.parametrize(
    "entries, expected",
    [
        ("s1.ipynb s2.ipynb", "s1 s2"),
        ("s1.py s2.py", "s1 s2"),
        ("s1.ipynb s2.pdf", "s1 s2"),
        ("s1/hw.ipynb s2/hw.ipynb s3/ s4/.DS_Store", "s1 s2 s3 s4"),
        ("hw2_s1.ipynb hw2_s2.ipynb", "hw2_s1 hw2_s2"),
        ("hw_1001.ipynb hw_1002.ipynb", "hw_1001 hw_1002"),
        ("a/b/s1.ipynb a/b/s2/hw.ipynb __MACOSX/a/._s1.ipynb", "s1 s2"),
        ("list.csv a/s1.ipynb a/s2.ipynb", "s1 s2 list"),
        ("roster.pdf cs101/s1.ipynb cs101/s2.ipynb", "s1 s2 roster"),
        ("a\\s1.ipynb a\\s2.ipynb", "s1 s2"),
        ("../../s1.ipynb /s2.ipynb", "s1 s2"),
        ("hw.ipynb", "all"),
        ("s1/hw.ipynb s1/utils.py s1/data/train.csv s1/report.pdf", "all"),
        ("hw2.ipynb hw1.ipynb scratch.ipynb Untitled1.ipynb", "all"),
        ("s1_hw2.ipynb s1_hw2_final.ipynb s1_hw2.pdf", "all"),
        ("stumps.ipynb geometry.py shapes/__init__.py shapes/box.py", "all"),
        ("stumps.ipynb stumps.py", "all"),
        ("ps5.ipynb stumps.ipynb figures/roc.pdf", "all"),
    ],
)
def test_a_zip_is_a_class_or_one_student(desk, entries, expected):
    content = desk.notebook("import geometry\nfrom shapes.box import Box")
    archive = desk.put("all.zip", desk.zip(dict.fromkeys(entries.split(), content)))
    assert names(archive) == expected.split()


def test_a_class_zip_inside_a_zip_with_students_zips_inside(desk):
    students = {f"s{n}.zip": desk.zip({"a/hw.ipynb": desk.notebook(f"n = {n}")}) for n in (1, 2)}
    read = desk.read_all(desk.put("all.zip", desk.zip({"inner.zip": desk.zip(students)})))
    assert {name: s.cells[0].source for name, s in read.items()} == {"s1": "n = 1", "s2": "n = 2"}


def assert_both_kept_and_flagged(read):
    assert len({name.casefold() for name in read}) == 2
    assert {s.cells[0].source for s in read.values()} == {"n = 0", "n = 1"}
    assert all(s.flags[0].code == "same_name" for s in read.values())


@pytest.mark.parametrize(
    "pair",
    [
        ("s.ipynb", "S.ipynb"),
        ("\u00e9.ipynb", "e\u0301.ipynb"),
        ("s.ipynb", "s/hw.ipynb"),
        ("s.ipynb", "s.py"),
        ("s?.ipynb", "s*.ipynb"),
        ("s" * 200 + "1.ipynb", "s" * 200 + "2.ipynb"),
    ],
    ids=range(6),
)
def test_two_with_one_name(desk, pair):
    desk.fill({name: desk.notebook(f"n = {n}") for n, name in enumerate(pair)})
    assert_both_kept_and_flagged(desk.read_all())


def test_one_name_in_two_paths_or_twice_in_a_zip(desk):
    paths = [desk.put(f"{n}/s.ipynb", desk.notebook(f"n = {n}")) for n in range(2)]
    assert_both_kept_and_flagged(desk.read_all(*paths))
    twice = desk.zip([("s.ipynb", path.read_bytes()) for path in paths])
    assert_both_kept_and_flagged(desk.read_all(desk.put("all.zip", twice)))


def test_a_number_never_takes_another_students_name(desk):
    desk.fill({"s.ipynb": "", "S.ipynb": "", "s (2).ipynb": ""})
    assert names(desk.folder) == ["S", "s (3)", "s (2)"]
    assert "same name" in desk.read_all()["S"].reason


@pytest.mark.parametrize(
    "name, expected",
    [
        ("...ipynb", "unnamed"),
        ("Grades.CSV.ipynb", "grades_csv"),
        ("a\x1b\u202eb.ipynb", "a__b"),
        (os.fsdecode(b"a\xff.ipynb"), "a_"),
        ("é" * 120 + ".ipynb", "é" * 75),
    ],
    ids=range(5),
)
def test_names_are_safe_as_folder_names(desk, name, expected):
    assert desk.read(name, desk.notebook()).name == expected


def test_forked_workers_read_one_class_zip(desk):
    students = {f"s{n:03}.ipynb": desk.notebook(f"n = {n}") for n in range(300)}
    sources = find_sources([desk.put("all.zip", desk.zip(students))])
    assert len(pickle.dumps(sources[0])) < 1000
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        read = list(pool.map(read_submission, sources, repeat([])))
    assert [s.cells[0].source for s in read] == [f"n = {n}" for n in range(300)]


def test_a_class_zips_index_is_read_once(desk, monkeypatch):
    students = {f"s{n}.zip": desk.zip({"hw.ipynb": desk.notebook()}) for n in range(50)}
    archive, opened, original = desk.put("all.zip", desk.zip(students)), [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda file: opened.append(1) or original(file))
    assert len(desk.read_all(archive)) == 50
    assert len(opened) == 51


def test_a_zip_replaced_during_the_batch_never_gives_a_classmates_work(desk):
    students = [(f"s{n}.ipynb", desk.notebook(f"n = {n}")) for n in range(2)]
    first, _ = find_sources([desk.put("all.zip", desk.zip(students))])
    os.replace(desk.put("new.zip", desk.zip(students[::-1])), desk.folder / "all.zip")
    with pytest.raises(Unreadable, match="changed"):
        read_submission(first, [])
