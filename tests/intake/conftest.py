import io
import json
import warnings
import zipfile

import pytest

from grader.intake import Unreadable, find_sources, read_submission


class Desk:
    """Makes hand-ins in a class folder, and reads them back."""

    def __init__(self, root):
        self.root = root
        self.folder = root / "class"
        self.folder.mkdir()

    @staticmethod
    def notebook(*sources, **fields):
        cells = [
            {"cell_type": "code", "metadata": {}, "outputs": [], "source": source.splitlines(True)}
            for source in sources or ["def fit(x):\n    return x"]
        ]
        content = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5} | fields
        return json.dumps(content, indent=1).encode()

    @staticmethod
    def zip(entries, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", method) as out:
            for name, content in entries.items() if isinstance(entries, dict) else entries:
                out.writestr(name, content)
        return buffer.getvalue()

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def fill(self, entries):
        for name, content in entries.items():
            self.put(name, content)

    def read_all(self, *paths, answers=("fit", "risk")):
        """Each submission by name, or the flag of its refusal."""
        read = {}
        for source in find_sources(paths or [self.folder]):
            assert source.name not in read
            try:
                read[source.name] = read_submission(source, answers)
            except Unreadable as refusal:
                read[source.name] = refusal.flag
        return read

    def read(self, name, content):
        (only,) = self.read_all(self.put(name, content)).values()
        return only


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(params=["folder", "zip", "zip in a class zip"])
def hand_in(request, desk):
    """Reads one student's files, in each of the ways that they can arrive."""

    def read(entries):
        if request.param == "folder":
            desk.fill({f"student-1/{name}": content for name, content in entries.items()})
            return desk.read_all()["student-1"]
        if request.param == "zip":
            desk.put("student-1.zip", desk.zip(entries))
            return desk.read_all()["student-1"]
        students = {"student-1.zip": desk.zip(entries), "student-2.ipynb": desk.notebook()}
        return desk.read_all(desk.put("all.zip", desk.zip(students)))["student-1"]

    return read
