"""Small notebooks in nbgrader's and otter's forms."""

import zipfile
from pathlib import Path
from textwrap import dedent

import nbformat
from nbformat import v4


def text(source, **about):
    return v4.new_markdown_cell(dedent(source).strip(), metadata={"nbgrader": about})


def code(source, **about):
    return v4.new_code_cell(dedent(source).strip(), metadata={"nbgrader": about})


def answer(name, source, **about):
    return code(source, grade_id=name, solution=True, **about)


def graded(name, source, points=1):
    return code(source, grade_id=name, grade=True, points=points)


def raw(source):
    return v4.new_raw_cell(dedent(source).strip())


def showing(source, output):
    cell = code(source)
    cell.outputs = [v4.new_output("execute_result", {"text/plain": output})]
    return cell


def imported_by_0_3(name, folder):
    """Version 0.3.0 made `idioms` from nbgrader's form, and `hw` from otter's."""
    with zipfile.ZipFile(Path(__file__).parent / "released/0.3.0.zip") as archive:
        archive.extractall(folder)
    return folder / name


def write(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=list(cells)), path)
    return path
