"""The handout says what will run the students' work."""

import json
import platform
from importlib import metadata

import pytest

from grader.cli import main
from tests.importing.peer_files import answer, code, graded, write
from tests.sets import DOUBLE, TOTAL, write_set


def native(folder):
    files = {
        "solutions.py": f"import numpy as np\n{TOTAL}\n{DOUBLE}",
        "problem.md": "```python\nimport PIL.Image\n```\n\n## A {#total}\n\n## B {#double}\n",
    }
    return write_set(folder / "sums", settings='preload = ["PIL"]', files=files)


def imported(folder):
    cells = code("import PIL.Image"), answer("a", "x = 1"), graded("t", "assert x == 1")
    source = write(folder / "source/sums.ipynb", *cells)
    assert main(["import", "nbgrader", str(source), "--out", str(folder / "sets")]) == 0
    return next(folder.glob("sets/**/assignment.toml")).parent


@pytest.mark.parametrize("make", [native, imported])
def test_the_handout_opens_with_the_versions(tmp_path, make):
    assert main(["release", str(make(tmp_path)), "--out", str(tmp_path / "out")]) == 0
    [handout] = tmp_path.glob("out/*.ipynb")
    opening = "".join(json.loads(handout.read_text())["cells"][0]["source"])
    assert f"Python {platform.python_version()}" in opening
    for library in "numpy", "matplotlib", "pillow":
        assert f"{library} {metadata.version(library)}" in opening
    assert "django" not in opening
