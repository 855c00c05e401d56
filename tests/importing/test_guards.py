"""What an imported set keeps from students, and from their text."""

import ctypes
import os
import socket
import subprocess
import sys

import nbformat
import numpy as np
import pytest

from grader.errors import UserError
from grader.importing import nbgrader, otter
from grader.judge import file_guard
from tests.importing.peer_files import answer, code, graded, raw, text, write


@pytest.mark.parametrize(
    "deed",
    [
        lambda _: os.system("true"),
        lambda _: subprocess.run([sys.executable, "-c", ""]),
        lambda _: socket.socket().close(),
        lambda _: ctypes.CDLL(None),
        lambda outside: outside.unlink(),
        lambda outside: outside.write_text("2"),
        lambda outside: outside.rename(outside.parent / "home/taken"),
        lambda outside: (outside.parent / "home/link").write_text("2"),
        np.loadtxt,
    ],
)
def test_a_test_is_kept_to_its_folder(tmp_path, deed):
    (home := tmp_path / "home").mkdir()
    (outside := tmp_path / "outside.txt").write_text("1")
    (home / "link").symlink_to(outside)
    with file_guard.within(file_guard.Guard(home, lambda _: False)):
        np.savetxt(home / "own.txt", [5])
        assert np.loadtxt(home / "own.txt") == 5
        with pytest.raises(PermissionError, match="its own folder"):
            deed(outside)
    assert outside.read_text() == "1"
    deed(outside)  # the control: only the guard stood in its way


def test_files_named_like_solutions_go_to_students_only_if_the_handout_needs_them(tmp_path):
    for name in "solutions.py", "expected_hidden.txt", "answers.csv", "monkeys.csv":
        (tmp_path / name).write_text("1")
    cells = text("Write solutions with answers.csv."), answer("a", "x = 1"), graded("t", "assert x")
    [draft] = nbgrader.read(write(tmp_path / "one.ipynb", *cells))
    assert draft.given.keys() == {"answers.csv", "monkeys.csv"}
    assert [note.split()[0] for note in draft.notes] == ["expected_hidden.txt", "solutions.py"]


@pytest.mark.parametrize("about", [None, [1], {"grade": True, "points": "nan"}])
def test_odd_metadata_gets_a_message(tmp_path, about):
    notebook = nbformat.v4.new_notebook(cells=[code("assert x")])
    notebook.cells[0].metadata["nbgrader"] = about
    nbformat.write(notebook, tmp_path / "one.ipynb")
    with pytest.raises(UserError):
        nbgrader.read(tmp_path / "one.ipynb")
    notebook.cells[0].metadata = graded("t", "assert x").metadata
    notebook.cells.insert(0, answer("a", "x = 1"))
    nbformat.write(notebook, tmp_path / "one.ipynb")
    assert nbgrader.read(tmp_path / "one.ipynb")


def test_otter_files_that_are_not_taken_are_named(tmp_path):
    (tmp_path / "outside.csv").write_text("1")
    (tmp_path / "hw").mkdir()
    (tmp_path / "hw/inside.csv").write_text("1")
    config = raw("# ASSIGNMENT CONFIG\nfiles: [../outside.csv, missing.csv, inside.csv]")
    question = raw("# BEGIN QUESTION\nname: q1\nmanual: true"), text("Why?"), raw("# END QUESTION")
    [draft] = otter.read(write(tmp_path / "hw/hw.ipynb", config, *question))
    assert [note.split()[0] for note in draft.notes] == ["../outside.csv", "missing.csv"]
    assert draft.given.keys() == {"inside.csv"}
