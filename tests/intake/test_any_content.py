"""Whatever the bytes, reading gives a sound submission or a refusal with advice."""

import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.submission import Flag

QUICK = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
SCRIPT_PARTS = [
    *"\n\n\n\r\f\\()[]'\"#@!% x\0é",
    '"""',
    "'''",
    "# %%",
    " [markdown]",
    "# In[1]:\n",
    "def fit():",
    "get_ipython().run_cell_magic(",
    "get_ipython().run_cell_magic('time', '', '\\ud800\\r')\n",
    "# Commented out IPython magic to ensure Python compatibility.\n",
]


def check(desk, name, content):
    for read in desk.read_all(desk.put(name, content)).values():
        if isinstance(read, Flag):
            assert (read.reason + read.fix).isprintable()
            continue
        assert read.cells
        for cell in read.cells:
            assert b"\r" not in cell.source.encode()
        for path in read.files:
            assert not {"", ".", ".."} & set(path.split("/"))


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, length = rng.randrange(len(data)), rng.choice([1, 1, 2, 4, 8])
        new = [rng.randbytes(length), b"\xff" * length, bytes(length), data[at : at + 20], b"0"]
        data[at : at + length] = rng.choice(new)
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.15 else data)


@pytest.mark.parametrize("name", ["a.ipynb", "wide.ipynb", "a.py", "a.zip", "class.zip"])
def test_mutated_and_truncated_files(desk, name):
    own = desk.zip({"é/hw.ipynb": desk.notebook(), "é/utils.py": "def fit(): pass", "é/d": "1"})
    original = {
        "a.ipynb": desk.notebook(),
        "wide.ipynb": desk.notebook().decode().encode("utf-16"),
        "a.py": "".join(SCRIPT_PARTS).replace("\0", "").encode(),
        "a.zip": own,
        "class.zip": desk.zip({"s1.zip": own, "s2/hw.ipynb": desk.notebook(), "s3.py": "x"}, 0),
    }[name]
    rng = random.Random(name)
    for _ in range(400):
        check(desk, name, mutated(original, rng))


KEYS = st.sampled_from(["cells", "worksheets", "cell_type", "source", "input", "level"])
VALUES = st.recursive(
    st.sampled_from([None, 1, 1e300, "code", "heading", "markdown", "x\r", "\udc00"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@QUICK
@given(st.dictionaries(KEYS, VALUES | st.lists(st.dictionaries(KEYS, VALUES), max_size=2)))
def test_json_of_any_shape(desk, notebook):
    check(desk, "a.ipynb", json.dumps(notebook))


@QUICK
@given(st.lists(st.sampled_from(SCRIPT_PARTS), max_size=30))
def test_any_script(desk, parts):
    check(desk, "a.py", "".join(parts))
