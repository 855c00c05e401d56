"""Work comes back as it was saved. Anything else gives a sound submission, or advice."""

import ast
import json
import re
from random import Random

from grader.demo import packaging
from grader.intake import Source, Unreadable, contents, find_sources, read_submission
from grader.intake.files import in_memory
from grader.submission import Cell
from tests.benchmarks.similarity import EXERCISES, honest
from tests.fuzz.inputs import flood, mutated, soup
from tests.lms_files import as_zip

ANSWERS = honest(Random(0), EXERCISES)[0]
COLAB_NOTICE = "# Commented out IPython magic to ensure Python compatibility.\n"
CODE = [
    *"\n\n\n\f\t\\()[]{}'\"#@!%=,:*. xé😀\u2028",
    *('"""', "'''", "# %%", " [markdown]", "# In[1]:\n", "def fit():", "import ", "from ", "else"),
    *("%run ", "-i ", "    ", "<<<<<<<", "<span ", ";base64,", '"cell_type"', COLAB_NOTICE),
    "get_ipython().run_cell_magic(",
    "get_ipython().run_cell_magic('time', '', '\\ud800\\r')\n",
    "get_ipython().magic(u'",
]
#: Valid Python that looks like something else, line by line.
STATEMENTS = [
    's = """\n\n# %%\n\ndef fit(x):\n<p>\n"""',
    "s = '''\"\"\"\n\nimport os\n'''",
    's = """\n# In[1]:\n\nx\n"""',
    "x = (7\n\n% 2\n\n!= 1)",
    "x = (7\n%m\n\n)",
    "x = [  # it's (\n\n1,\n\n]",
    "x = 1 + \\\n2",
    "s = 'a\\\nb'",
    "s = '''\n\n\n# text'''",
    "@fit\n\n# why\n@fit(\n\n1)\nclass A:\n\n    pass",
    "x = (A\n@fit)",
    "try:\n    x\n\n# no\nexcept E:\n\n    x\n\nelse:\n    x\n\nfinally:\n    x",
    "if x:\n\tx\n\n\f\n\tx",
    "match x:\n\n    case 1:\n        x",
    "async def fit():\n    x\n\n#%% inside\n    return x",
    "from os import (\n\npath)",
    "größe = 'θ 😀\u2028'",
    "elsewhere = {'cell_type': 1}",
    '{"cells": 1}',
    'f"{x!r:>{9}}" "#(" \'"\'',
    '"""Text.""" + x + """More."""',
]
NAMES = [
    *("s1", "S1", "s2", "hw", "utils", " (1)", "_", " ", ".", "..", "/", "/", "/", "\\", "é"),
    *("e\u0301", "x" * 90, "\n", "\u202e", "grades.csv", ".ipynb", ".py", ".zip", ".pdf", "data"),
]


def read_all(path):
    """Each submission, or its refusal."""
    for source in find_sources([path]):
        try:
            yield read_submission(source, ["fit"])
        except Unreadable as refusal:
            yield refusal


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def handed_in(rng, folder, name, text):
    """The cells of a text that was saved and packed in some way that students do."""
    text = text.replace("\n", rng.choice(["\n", "\r\n"]))
    content = text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-32"]))
    for _ in range(rng.choice([0, 0, 1, 2])):
        clutter = {f"__MACOSX/._{name}": "\0", f".ipynb_checkpoints/{name}": "{"}
        name, content = "s1.zip", as_zip({rng.choice(["", "hw/"]) + name: content} | clutter)
    [submission] = read_all(saved(folder, name, content))
    assert not isinstance(submission, Unreadable), (submission, text)
    return submission.cells


def notebooks(rng, folder):
    cells = [Cell("code", rng.choice(ANSWERS))]
    cells += [Cell(rng.choice(["code", "markdown", "raw"]), soup(rng, CODE)) for _ in range(3)]
    is_old = rng.random() < 0.3
    entries = [
        {
            "cell_type": cell.kind,
            "input" if is_old and cell.kind == "code" else "source": rng.choice(
                [cell.source, re.findall(r".*\n|.+", cell.source)]
            ),
            "outputs": [{"text": soup(rng, CODE), "source": float("nan")}],
        }
        for cell in cells
    ]
    notebook = {"worksheets": [{"cells": entries}]} if is_old else {"cells": entries}
    text = json.dumps(notebook, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1]))
    name = rng.choice(["hw.ipynb", "HW (1).IPYNB", "hw.ipynb.txt", "hw.json", "hw", "hw.py"])
    assert handed_in(rng, folder, name, text) == cells


def scripts(rng, folder):
    """However a script is cut, its cells hold the same statements."""
    parts = rng.choices([*STATEMENTS, *ANSWERS[:3]], k=rng.randint(1, 5))
    header, joint = rng.choice(
        [
            *(("", joint) for joint in ("\n", "\n\n", "\n\n# It's (\n", "\n# %%\n", "\n#%% a\n\n")),
            ("#!/usr/bin/env python\n# coding: utf-8\n\n# In[1]:\n\n\n", "\n\n\n# In[ ]:\n\n\n"),
            (f"{COLAB_NOTICE}# # a comment\n", "\n\n"),
        ]
    )
    text = header + joint.join(parts) + rng.choice(["", "\n", "\n\n\n"])
    cells = handed_in(rng, folder, "hw.py", text)
    found = [node for cell in cells if cell.kind == "code" for node in ast.parse(cell.source).body]
    assert list(map(ast.dump, found)) == list(map(ast.dump, ast.parse(text).body)), text


def check_sound(path):
    for read in read_all(path):
        if isinstance(read, Unreadable):
            assert str(read).isprintable() and len(str(read)) < 5000
            continue
        assert read.cells
        assert not any(b"\r" in cell.source.encode() for cell in read.cells)
        assert not any({"", ".", ".."} & set(name.split("/")) for name in read.files)


def damaged_files(rng, folder):
    cells = [Cell("markdown", "# Stumps"), Cell("code", "def fit(x):\n    return 'é'")]
    ways = [*packaging.HARMLESS, packaging.renamed_pdf, web_page]
    files = rng.choice(ways)("s1", cells)
    name = rng.choice(list(files))
    files[name] = mutated(rng, files[name]) if rng.random() < 0.7 else files[name]
    if "/" in name or rng.random() < 0.3:
        archive = as_zip(files | rng.choice(ways)("s2", cells))
        name, files = "all.zip", {"all.zip": rng.choice([archive, mutated(rng, archive)])}
    check_sound(saved(folder, name, files[name]))


def web_page(name, cells):
    body = "".join(f"<pre>\n{cell.source}</pre>\n" for cell in cells)
    return {f"{name}.ipynb": f"<!DOCTYPE html>\n<html><body>{body}</body></html>".encode()}


def any_json(rng, folder):
    def value(depth):
        keys = ["cells", "worksheets", "cell_type", "source", "input", "level"]
        if depth and rng.random() < 0.4:
            return rng.choice([None, 1, 1e300, "code", "heading", "markdown", "x\r", "\udc00"])
        if depth % 2 or depth > 4:
            return [value(depth + 1) for _ in range(rng.randint(0, 2) * (depth < 6))]
        return {key: value(depth + 1) for key in rng.sample(keys, 3)}

    check_sound(saved(folder, "hw.ipynb", json.dumps(value(0)).encode()))


def any_code(rng, folder):
    """Beside a second file, so that the code is also searched for answers."""
    text = flood(rng, CODE) if rng.random() < 0.1 else soup(rng, [*CODE, "\r", "\0"], 30)
    files = rng.choice([{"hw.py": text}, packaging.plain("hw", [Cell("code", text)])])
    check_sound(saved(folder, "s1.zip", as_zip(files | {"utils.py": "def fit(): pass"})))


def any_paths(rng, folder):
    """No notebook is lost, and the files that a course keeps read as the originals do."""
    paths = {soup(rng, NAMES, 5) + rng.choice(["x.ipynb", "x.py"]) for _ in range(4)}
    paths = sorted(path for path in paths if not _is_hidden(path))
    entries = {path: f"def fit():\n    return {n}".encode() for n, path in enumerate(paths)}
    archive = saved(folder, "all.zip", as_zip(entries))
    sources = find_sources([archive])
    assert len({source.name.casefold() for source in sources}) == len(sources)
    kept = [contents(source)[0] for source in sources]
    found = sorted(content for files in kept for _, content in files)
    assert found in (sorted(entries.values()), [archive.read_bytes()]), paths
    for source, files in zip(sources, kept, strict=True):
        stored = Source(source.name, tuple(in_memory(*file) for file in files))
        assert _cells(stored) == _cells(source), paths


def _is_hidden(path):
    return any(
        part.startswith(".") and part not in (".", "..")
        for part in path.replace("\\", "/").split("/")
    )


def _cells(source):
    try:
        return read_submission(source, ["fit"]).cells
    except Unreadable:
        return None


TARGETS = [notebooks, scripts, damaged_files, any_json, any_code, any_paths]
