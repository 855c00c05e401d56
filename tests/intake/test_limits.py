"""Each limit is crossed by a little, so that a failing guard does no harm."""

import struct
import zipfile

import pytest

from grader.intake import limits


def test_eighty_megabytes_of_plots_are_read(desk):
    plots = b'"plots": ["' + b"A" * (80 * limits.MB) + b'"], "cells"'
    assert len(desk.read("hw.ipynb", desk.notebook().replace(b'"cells"', plots)).cells) == 1


def test_a_file_over_the_limit(desk):
    with desk.put("hw.ipynb", "").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    flag = desk.read_all()["hw"]
    assert "too large" in flag.reason
    assert "Clear the outputs" in flag.fix


@pytest.mark.parametrize(
    "reason, name, make",
    [
        ("nested too deeply", "a.ipynb", lambda desk: '{"a":' + "[" * 100_000),
        ("too many cells", "a.ipynb", lambda desk: desk.notebook(*"x" * (limits.CELLS + 1))),
        ("too many cells", "a.py", lambda desk: "# %%\nx\n" * (limits.CELLS + 1)),
        ("too large", "a.ipynb", lambda desk: desk.notebook("x" * (limits.SOURCE_CHARACTERS + 1))),
        ("too large", "a.py", lambda desk: "x" * (limits.SOURCE_CHARACTERS + 1)),
        ("unusual", "a.zip", lambda desk: desk.zip({"a.py": "x"}, zipfile.ZIP_BZIP2)),
        ("cut off", "a.zip", lambda desk: desk.zip({"a.py": "x"})[:-30]),
        ("empty", "a.zip", lambda desk: desk.zip({})),
    ],
)
def test_refusals(desk, reason, name, make):
    assert reason in desk.read(name, make(desk)).reason


@pytest.mark.parametrize(
    "limit, value, reason",
    [
        ("JSON_TOKENS", 10, "too large"),
        ("FILES", 40, "too many files"),
        ("ZIP_ENTRIES", 40, "too many files"),
        ("ZIP_INDEX_BYTES", 1000, "too many files"),
        ("UNPACKED_BYTES", 100, "too large"),
    ],
)
def test_lowered_limits(desk, monkeypatch, limit, value, reason):
    monkeypatch.setattr(limits, limit, value)
    entries = {"hw.ipynb": desk.notebook()} | {f"{n}.csv": "" for n in range(50)}
    assert reason in desk.read("s1.zip", desk.zip(entries)).reason


def test_commas_in_strings_are_not_counted(desk, monkeypatch):
    monkeypatch.setattr(limits, "JSON_TOKENS", 100)
    assert len(desk.read("hw.ipynb", desk.notebook('"1",' * 500)).cells) == 1


def test_zips_within_zips(desk):
    content = desk.zip({"hw.ipynb": desk.notebook()})
    for _ in range(limits.ZIP_DEPTH - 1):
        content = desk.zip({"a.zip": content})
    assert len(desk.read("s1.zip", content).cells) == 1
    assert "nested" in desk.read("s2.zip", desk.zip({"a.zip": content})).reason


def patched_index(archive, offset, field):
    start = archive.index(b"PK\1\2") + offset
    return archive[:start] + field + archive[start + len(field) :]


def test_an_encrypted_zip(desk):
    archive = patched_index(desk.zip({"hw.ipynb": desk.notebook()}), 8, b"\1")
    assert "encrypted" in desk.read("s1.zip", archive).reason


def test_a_header_that_understates_the_size(desk):
    archive = desk.zip({"hw.py": "x = 1\n" + " " * limits.MB})
    assert "damaged" in desk.read("s.zip", patched_index(archive, 24, struct.pack("<I", 6))).reason


@pytest.mark.parametrize("needed", [False, True])
def test_large_data_is_left_out_and_flagged_if_the_code_names_it(desk, monkeypatch, needed):
    monkeypatch.setattr(limits, "EXTRA_BYTES", 100)
    notebook = desk.notebook("open('big.csv')" if needed else "x = 1")
    desk.fill({"s/hw.ipynb": notebook, "s/big.csv": "1" * 101, "s/small.csv": "1"})
    submission = desk.read_all()["s"]
    assert list(submission.files) == ["small.csv"]
    assert (len(submission.flags), len(submission.notes)) == (needed, not needed)
