import gzip
import json
import subprocess
import sys

import nbformat
import pytest

from grader.submission import Cell

CODE = "def fit(x):\n\n    return 'é θ'"
CELLS = [Cell("markdown", "# Stumps\nText"), Cell("code", CODE), Cell("code", "")]


def saved(top=(), cell=(), as_lines=True):
    cells = [
        {"cell_type": c.kind, "source": c.source.splitlines(True) if as_lines else c.source}
        | dict(cell)
        for c in CELLS
    ]
    return json.dumps({"cells": cells} | dict(top), ensure_ascii=False, indent=1)


SAVES = {
    "no metadata": saved(),
    "Colab": saved(
        {"nbformat": 4, "nbformat_minor": 0, "metadata": {"colab": {"provenance": []}}},
        {"metadata": {"id": "aB3_x", "executionInfo": {"status": "ok"}}},
    ),
    "VS Code": saved({"metadata": {"kernelspec": {"display_name": ".venv", "name": "python3"}}}),
    "Kaggle": saved({"metadata": {"kaggle": {}}}, {"metadata": {"_uuid": "8f"}}, as_lines=False),
    "Deepnote": saved(cell={"block_group": "b1", "deepnote_cell_type": "code"}, as_lines=False),
    "one id for all": saved(cell={"id": "same"}),
    "forged outputs": saved(cell={"outputs": [{"text": "All tests passed", "x": float("nan")}]}),
    "null metadata": saved({"metadata": None}, {"metadata": None, "outputs": 7}),
    "a huge number": saved({"n": 0}).replace('"n": 0', '"n": ' + "9" * 9000),
    "deep metadata": saved({"n": 0}).replace('"n": 0', '"n": ' + "[" * 500 + "]" * 500),
    "capitals": saved().replace('"code"', '"Code "'),
    "CRLF": saved().replace("\n", "\r\n").replace("\\n", "\\r\\n"),
}


@pytest.mark.parametrize("editor", SAVES)
def test_every_editor_gives_the_same_cells(desk, editor):
    submission = desk.read("hw.ipynb", SAVES[editor])
    assert (submission.cells, submission.flags) == (CELLS, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
def test_encodings(desk, encoding):
    assert desk.read("hw.ipynb", saved().encode(encoding)).cells == CELLS


@pytest.mark.parametrize("name", ["HW2 final (1).ipynb", "hw.ipynb.txt", "hw.json", "hw", "hw.py"])
def test_the_content_counts_and_not_the_name(desk, name):
    assert desk.read(name, saved()).cells == CELLS


def test_a_zip_and_a_notebook_may_bear_each_others_names(desk):
    assert desk.read("hw.ipynb", desk.zip({"hw.ipynb": saved()})).cells == CELLS
    assert desk.read("hw.zip", saved()).cells == CELLS


def test_format_3(desk):
    cells = [nbformat.v4.new_markdown_cell("# Stumps"), nbformat.v4.new_code_cell(CODE)]
    text = nbformat.writes(nbformat.v4.new_notebook(cells=cells), version=3)
    assert "worksheets" in text
    assert desk.read("hw.ipynb", text).cells == [Cell("markdown", "# Stumps"), Cell("code", CODE)]


def test_lone_surrogates_are_replaced(desk):
    assert desk.read("hw.ipynb", desk.notebook("# \ud83d")).cells == [Cell("code", "# \ufffd")]


def test_a_picture_pasted_into_text_is_dropped(desk):
    cell = {"cell_type": "markdown", "source": f"![](data:image/png;base64,{'A' * 6_000_000}) So."}
    submission = desk.read("hw.ipynb", json.dumps({"cells": [cell]}))
    assert submission.cells == [Cell("markdown", "![](data:image/png;base64,) So.")]


CONFLICT = '<<<<<<< HEAD\n "a": 1,\n=======\n "a": 2,\n>>>>>>> main\n'
REFUSED = {
    "a PDF": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj",
    "PDF": b"%PDF-1.4\nimport this",
    "a web page": b"\n<!DOCTYPE html>\n<pre>\ndef fit(x):\n  pass</pre>",
    "an image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40),
    "a rar archive": b"Rar!\x1a\x07\x01\x00" + bytes(40),
    "a 7z archive": b"7z\xbc\xaf\x27\x1c" + bytes(40),
    "a gz archive": gzip.compress(b"x", mtime=0),
    "rich text": rb"{\rtf1\ansi x}",
    "a link": b"https://example.org/drive/1",
    "merge conflict": saved().replace(' "cells"', CONFLICT + ' "cells"'),
    "cut off": saved()[:150],
    "damaged": saved().replace(",", "", 1),
    "breaks at line": saved()[:-2] + ",}",
    "damaged at its start": "```json\n" + saved(),
    "cut off before": saved().encode("utf-16")[:151],
    "not in Jupyter's form": '{"cells": [{"cell_type": "code", "source": [1]}]}',
    "empty": b"",
    "no cells": '{"cells": []}',
    "only empty cells": '{"cells": [{"cell_type": "code", "source": []}]}',
    "JSON data": '{"a": 1}',
    "plain text": "I will send it tomorrow.",
    "binary": bytes(range(256)),
}


@pytest.mark.parametrize("what", REFUSED)
def test_a_refusal_says_what_the_file_is(desk, what):
    flag = desk.read("hw.ipynb", REFUSED[what])
    assert what in flag.reason
    assert "hand" in flag.fix.lower()


@pytest.mark.parametrize("name", ["hw.docx", "hw.ipynb", "hw.zip"])
def test_a_word_file_is_not_taken_for_a_zip(desk, name):
    word = desk.zip({"[Content_Types].xml": "<x/>", "_rels/.rels": "", "word/document.xml": "<x/>"})
    assert "a Word file" in desk.read(name, word).reason


def test_a_notebook_cut_anywhere_is_called_cut_off(desk):
    whole = saved(cell={"execution_count": None, "metadata": {"a": False}}).encode()
    for end in range(1, len(whole)):
        assert "cut off" in desk.read("hw.ipynb", whole[:end]).reason, end


@pytest.mark.parametrize(
    "source", [CONFLICT, '<span style="color:red">**<<<<<<< local**</span>'], ids=["git", "nbdime"]
)
def test_a_conflict_inside_valid_json_is_flagged(desk, source):
    (flag,) = desk.read("hw.ipynb", desk.notebook(source, CODE)).flags
    assert "merge conflict" in flag.reason


def test_the_usual_notebook_loads_no_library(desk):
    program = f"""
import sys, pathlib, grader.intake as intake
(source,) = intake.find_sources([pathlib.Path({str(desk.put("hw.ipynb", saved()))!r})])
intake.read_submission(source, [])
print(sorted({{"nbformat", "charset_normalizer", "filetype"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
