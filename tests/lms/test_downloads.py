import io
import zipfile
from dataclasses import replace

import pytest

from grader.errors import UserError
from grader.intake import find_sources, read_submission
from grader.lms.downloads import find_hand_ins
from tests import lms_files as lms

PEOPLE = lms.students(4, team_size=2)


def work(who, **more):
    notebook = (
        '{"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": [{"cell_type": "code", '
        f'"metadata": {{}}, "source": "import utils\\nanswer = {who.canvas_id}"}}]}}'
    )
    return lms.Work(who, {"utils.py": b"x = 1", "2_hw_1.ipynb": notebook.encode()}, **more)


WORKS = [work(person) for person in PEOPLE]


@pytest.fixture(params=["zip", "folder", "files", "wrapped", "zip in a folder", "nested folder"])
def found(request, tmp_path):
    """The hand-ins in a download, in each way that a TA may give it."""

    def find(download):
        archive, folder = zipfile.ZipFile(io.BytesIO(download)), tmp_path / "outer" / "inner"
        if request.param == "wrapped":
            download = lms.as_zip(
                {f"all/{name}": archive.read(name) for name in archive.namelist()}
            )
        if request.param in ("zip", "wrapped", "zip in a folder"):
            (tmp_path / "d.zip").write_bytes(download)
            return find_hand_ins([tmp_path if "folder" in request.param else tmp_path / "d.zip"])
        archive.extractall(folder)
        paths = {"folder": [folder], "files": sorted(folder.iterdir()), "nested folder": [tmp_path]}
        return find_hand_ins(paths[request.param])

    return find


def assert_whole(hand_ins, people):
    for hand_in, person in zip(hand_ins, people, strict=True):
        submission = read_submission(hand_in.source, ["answer"])
        assert submission.cells[0].source.endswith(person.canvas_id)
        assert submission.files["utils.py"] == b"x = 1" and not submission.flags


@pytest.mark.parametrize("layout", ["folders", "old folders", "flat"])
@pytest.mark.parametrize("size", [1, 3])
def test_moodle(found, layout, size):
    works = [replace(w, text="<p>Hello</p>") for w in WORKS[:size]]
    hand_ins = found(lms.moodle_zip(works, layout))
    end = "_" if layout == "old folders" else ""
    assert [(h.lms, h.name, h.number, h.source.name) for h in hand_ins] == [
        ("moodle", f"Student 00{n}", f"40{n}", f"Student 00{n}_40{n}_assignsubmission_file{end}")
        for n in range(1, size + 1)
    ]
    assert_whole(hand_ins, PEOPLE[:size])


@pytest.mark.parametrize("layout", ["folders", "flat"])
def test_moodles_groups(found, layout):
    hand_ins = found(lms.moodle_zip([work(lms.student(9)), *WORKS], layout, groups=True))
    expected = [("Default group", ""), ("Team 1", "401"), ("Team 2", "402")]
    assert [(h.name, h.number) for h in hand_ins] == expected


@pytest.mark.parametrize("attempt", [0, 2])
@pytest.mark.parametrize("size", [1, 3])
def test_canvas(found, attempt, size):
    works = [replace(w, is_late=bool(attempt)) for w in WORKS[:size]]
    hand_ins = found(lms.canvas_zip(works, attempt=attempt))
    assert [(h.lms, h.source.name, h.attachment, h.is_late) for h in hand_ins] == [
        ("canvas", f"00{n}student_500{n}", str(lms.attachment_id(p, 1, attempt)), bool(attempt))
        for n, p in enumerate(PEOPLE[:size], 1)
    ]
    assert_whole(hand_ins, PEOPLE[:size])


@pytest.mark.parametrize(
    ("entry", "parts"),
    [
        ("LATE_anon_12345_901_hw.ipynb", ("anon", "12345", "901", True, True)),
        ("anon_aB3xZ_text.html", ("anon", "aB3xZ", "", False, True)),
        ("prüflinggroß_LATE_88_link.html", ("prüflinggroß", "88", "", True, False)),
        ("late_88_901_5_LATE_6_.ipynb", ("late", "88", "901", False, False)),
        ("team_1_88_901_hw.ipynb", ("team_1", "88", "901", False, False)),
        ("redteam_88_901_hw.ipynb", ("redteam", "88", "901", False, False)),
        ("redteam_5001_901_2_hw.ipynb", ("redteam", "5001", "901", False, False)),
        ("7_88_901_hw.ipynb", ("7", "88", "901", False, False)),
    ],
)
def test_canvass_names(tmp_path, entry, parts):
    (tmp_path / entry).touch()
    (h,) = find_hand_ins([tmp_path])
    assert (h.name, h.number, h.attachment, h.is_late, h.is_anonymous) == parts


def test_numbered_data_files_keep_their_names(found):
    files = dict.fromkeys(["hw-1.ipynb", "fold-1.csv", "fold-2.csv", "train-1.csv"], b"")
    (hand_in,) = found(lms.canvas_zip([lms.Work(PEOPLE[0], files)]))
    expected = ["fold-1.csv", "fold-2.csv", "hw.ipynb", "train-1.csv", "train.csv"]
    assert sorted(file.name for file in hand_in.source.files) == expected


@pytest.mark.parametrize("download", [lms.moodle_zip, lms.canvas_zip])
def test_what_was_added_to_a_download_is_kept(found, download):
    file = io.BytesIO(download(WORKS))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("by-mail.ipynb", "")
        archive.writestr(".DS_Store", "")
    hand_ins = found(file.getvalue())
    assert len(hand_ins) == 5 and (hand_ins[-1].lms, hand_ins[-1].name) == ("", "by-mail")


@pytest.mark.parametrize(
    "entries",
    [
        "s1.ipynb s1.pdf s2/hw.ipynb S1.py",
        "hw.ipynb utils.py",
        "hw_2_12345_final.ipynb hw_2_12346_draft.ipynb",
        "ml_2027_12345_hw.ipynb ml_2027_12346_hw.ipynb",
        "ml_2027_12345_alpha.ipynb ml_2027_12346_beta.ipynb",
        "alpha_2027_10_hw.ipynb beta_2027_10_hw.ipynb",
        "alpha_2027_10_hw.ipynb beta.ipynb gamma.ipynb",
        "hw.ipynb run_1_2_out.csv run_3_4_out.csv",
    ],
)
def test_anything_else_is_as_find_sources_gives_it(tmp_path, entries):
    (tmp_path / "c.zip").write_bytes(lms.as_zip(dict.fromkeys(entries.split(), b"")))
    zipfile.ZipFile(tmp_path / "c.zip").extractall(tmp_path / "c")
    for paths in [tmp_path / "c.zip"], [tmp_path / "c"], sorted((tmp_path / "c").iterdir()):
        hand_ins = find_hand_ins(paths, [tmp_path / "out"])
        assert [h.source for h in hand_ins] == find_sources(paths, [tmp_path / "out"])
        assert {h.lms for h in hand_ins} == {""}


def test_two_downloads_of_one_student_are_both_kept_and_flagged(tmp_path):
    for attempt in 0, 1:
        (tmp_path / f"{attempt}.zip").write_bytes(lms.canvas_zip(WORKS[:1], attempt=attempt))
    sources = [h.source for h in find_hand_ins(sorted(tmp_path.iterdir()))]
    assert [s.name for s in sources] == ["001student_5001", "001student_5001 (2)"]
    assert all(source.flags for source in sources)


def test_the_output_folder_is_left_out_and_a_missing_path_is_refused(tmp_path):
    zipfile.ZipFile(io.BytesIO(lms.moodle_zip(WORKS))).extractall(tmp_path)
    (tmp_path / "out").mkdir()
    assert len(find_hand_ins([tmp_path], [tmp_path / "out"])) == 4
    with pytest.raises(UserError, match="Cannot read"):
        find_hand_ins([tmp_path, tmp_path / "A_1_assignsubmission_file"])
