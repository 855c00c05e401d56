from contextlib import nullcontext

import pytest

from grader.assignment import Assignment
from grader.authoring.new import new_set
from grader.sandbox.host.launcher import Zygote
from grader.sandbox.limits import Limits


@pytest.fixture(scope="module")
def zygote():
    """Starting one takes longer than verifying a small set."""
    with Zygote(Limits(), [], trusted=True) as zygote:
        yield zygote


@pytest.fixture
def folder(tmp_path, monkeypatch, zygote):
    monkeypatch.setattr(Assignment, "start_zygote", lambda *_, **__: nullcontext(zygote))
    monkeypatch.chdir(tmp_path)
    return new_set("risk").resolve()


@pytest.fixture
def edit(folder):
    """Replace some text in one of the set's files or, without `old`, add to its end."""

    def edit(name, new, old=""):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = path.read_text() if path.exists() else ""
        assert old in text
        path.write_text(text.replace(old, new) if old else f"{text}\n{new}\n")

    return edit
