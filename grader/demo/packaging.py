"""The ways in which students hand in a notebook. Each gives files, by their path in the class."""

import io
import json
from collections.abc import Callable
from zipfile import ZipFile, ZipInfo

from grader.submission import Cell

Files = dict[str, bytes]
Packaging = Callable[[str, list[Cell]], Files]

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def _json(cells: list[Cell], **metadata: object) -> str:
    unrun: dict[str, object] = {"execution_count": None, "outputs": []}
    entries = [
        {"cell_type": cell.kind, "id": f"cell-{i}", "metadata": {}}
        | {"source": cell.source.splitlines(keepends=True)}
        | (unrun if cell.kind == "code" else {})
        for i, cell in enumerate(cells)
    ]
    metadata = {"kernelspec": KERNEL, **metadata}
    return json.dumps(
        {"cells": entries, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1
    )


def _after_title(cells: list[Cell], *sources: str) -> list[Cell]:
    return [cells[0], *(Cell("code", source) for source in sources), *cells[1:]]


def _is_answer(cell: Cell) -> bool:
    return cell.source.startswith("def ")


def plain(name: str, cells: list[Cell]) -> Files:
    return {f"{name}.ipynb": _json(cells).encode()}


def colab(name: str, cells: list[Cell]) -> Files:
    mount = "from google.colab import drive\ndrive.mount('/content/drive')"
    cells = _after_title(cells, mount, "!pip install seaborn")
    return {f"{name}.ipynb": _json(cells, colab={"provenance": []}).encode()}


def magics(name: str, cells: list[Cell]) -> Files:
    timed = [Cell("code", f"%%time\n{cell.source}") if _is_answer(cell) else cell for cell in cells]
    return plain(name, _after_title(timed, "%matplotlib inline\n%load_ext autoreload", "len?"))


def crashing_cell(name: str, cells: list[Cell]) -> Files:
    return plain(name, _after_title(cells, "errors = []\nsum(errors) / len(errors)"))


def asks_for_input(name: str, cells: list[Cell]) -> Files:
    return plain(name, _after_title(cells, 'group = input("Tutorial group? ")'))


def cluttered_zip(name: str, cells: list[Cell]) -> Files:
    members = {
        "homework/PS5 final (1).ipynb": _json(cells),
        "homework/.ipynb_checkpoints/PS5 final (1)-checkpoint.ipynb": _json(cells[:2]),
        "homework/.DS_Store": "\0\0\0\1Bud1",
        "__MACOSX/homework/._PS5 final (1).ipynb": "\0\5\26\7",
    }
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, content in members.items():
            archive.writestr(ZipInfo(path), content)  # a ZipInfo has a fixed date
    return {f"{name}.zip": buffer.getvalue()}


def folder_with_utils(name: str, cells: list[Cell]) -> Files:
    answer = next(filter(_is_answer, cells))
    cells = [Cell("code", "from utils import *") if cell is answer else cell for cell in cells]
    return {
        f"{name}/ps5.ipynb": _json(cells).encode(),
        f"{name}/utils.py": f"import numpy as np\n\n\n{answer.source}\n".encode(),
    }


def script_export(name: str, cells: list[Cell]) -> Files:
    blocks = [
        f"# In[{i}]:\n\n\n{cell.source}\n"
        if cell.kind == "code"
        else "\n".join(f"# {line}" for line in cell.source.splitlines())
        for i, cell in enumerate(
            _after_title(cells, "get_ipython().run_line_magic('matplotlib', 'inline')")
        )
    ]
    return {f"{name}.py": "\n\n".join(["#!/usr/bin/env python\n# coding: utf-8", *blocks]).encode()}


def utf16(name: str, cells: list[Cell]) -> Files:
    return {f"{name}.ipynb": _json(cells).replace("\n", "\r\n").encode("utf-16")}


def renamed_pdf(name: str, cells: list[Cell]) -> Files:
    pdf = f"%PDF-1.4\n1 0 obj\n<< /Title ({name}) >>\nendobj\ntrailer\n<< /Info 1 0 R >>\n%%EOF\n"
    return {f"{name}.ipynb": pdf.encode()}


def cut_off(name: str, cells: list[Cell]) -> Files:
    content = _json(cells).encode()
    return {f"{name}.ipynb": content[: len(content) // 2]}


HARMLESS: list[Packaging] = [
    colab,
    cluttered_zip,
    magics,
    folder_with_utils,
    crashing_cell,
    script_export,
    asks_for_input,
    utf16,
]
