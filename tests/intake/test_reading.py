import os

import pytest

from grader.intake import contents, find_sources

FIT, OTHER_FIT = "def fit(x):\n    return x", "def fit(x):\n    return -x"
RISK = "def risk(x):\n    return 0"


def code(submission):
    return "\n".join(cell.source for cell in submission.cells)


def test_own_files_come_along_and_clutter_does_not(desk, hand_in):
    own = {"utils.py": b"a = 1", "pkg/__init__.py": b"", "data/train.csv": b"1", "lib/a.py": b"#"}
    clutter = [".git/HEAD", "env/pyvenv.cfg", "env/bin/a.py", ".ipynb_checkpoints/hw.ipynb"]
    entries = {"hw.ipynb": desk.notebook()} | own | dict.fromkeys(clutter, OTHER_FIT)
    submission = hand_in(
        {f"hw/{name}": content for name, content in entries.items()} | {"__MACOSX/._hw.ipynb": "x"}
    )
    assert (code(submission), submission.files, submission.flags) == (FIT, own, [])


def test_a_notebook_inside_the_environments_own_folder(desk, hand_in):
    submission = hand_in({"hw.ipynb": desk.notebook(), "pyvenv.cfg": "", "Lib/a.py": OTHER_FIT})
    assert (code(submission), submission.files, submission.flags) == (FIT, {}, [])


def test_files_above_the_notebook_move_in_unless_the_place_is_taken(desk, hand_in):
    entries = {"a/hw.ipynb": desk.notebook(), "a/x": "near", "x/y": "far", "data/d.csv": "1"}
    assert hand_in(entries).files == {"x": b"near", "data/d.csv": b"1"}


def test_the_only_matching_notebook_is_graded_and_named(desk, hand_in):
    submission = hand_in(
        {
            "a.ipynb": desk.notebook("def last_week(): fit(1)"),
            "b.ipynb": desk.notebook(),
            "Untitled.ipynb": desk.notebook(""),
        }
    )
    assert (code(submission), submission.flags, submission.files) == (FIT, [], {})
    assert "b.ipynb" in submission.notes[0]


@pytest.mark.parametrize("other", ["b.ipynb", "old/a.ipynb", "b.py", "b.zip", "b.txt"])
def test_two_that_match_are_flagged(desk, hand_in, other):
    content = OTHER_FIT if other.endswith(".py") else desk.notebook(OTHER_FIT)
    content = desk.zip({"c.ipynb": content}) if other.endswith(".zip") else content
    submission = hand_in({other: content, "a.ipynb": desk.notebook()})
    assert code(submission) == FIT
    assert other in submission.flags[0].reason


def test_a_copy_or_an_export_is_no_rival(desk, hand_in):
    notebook = desk.notebook("%matplotlib inline", FIT)
    export = f"# In[1]:\n\nget_ipython().run_line_magic('matplotlib', 'inline')\n\n# In[2]:\n{FIT}"
    assert hand_in({"a.ipynb": notebook, "b.ipynb": notebook, "a.py": export}).flags == []


@pytest.mark.parametrize("use", ["from utils import fit", "from utils import *", "%run utils.py"])
def test_a_notebook_may_take_its_answers_from_a_module(desk, hand_in, use):
    submission = hand_in({"hw.ipynb": desk.notebook(use), "utils.py": FIT})
    assert (code(submission), submission.flags, list(submission.files)) == (use, [], ["utils.py"])


@pytest.mark.parametrize(
    "scripts",
    [
        {"a.py": "x = 1", "z.py": FIT},
        {"a.py": "from z import fit", "z.py": f"{FIT}\n{RISK}"},
        {"a.py": FIT, "b.py": RISK, "z.py": "from a import fit\nfrom b import (\n  risk,\n)"},
    ],
)
def test_the_main_one_of_several_scripts(hand_in, scripts):
    submission = hand_in(scripts)
    assert (code(submission), submission.flags) == (scripts["z.py"], [])


def test_a_script_that_only_a_bystander_imports_is_a_rival(hand_in):
    (flag,) = hand_in({"a.py": FIT, "b.py": OTHER_FIT, "check.py": "import b"}).flags
    assert "b.py" in flag.reason


def test_a_helper_is_not_graded_in_place_of_a_broken_notebook(desk, hand_in):
    flag = hand_in({"hw.ipynb": desk.notebook()[:80], "utils.py": "x = 1"})
    assert flag.reason == "hw.ipynb: The notebook is cut off before its end."
    assert "empty" in hand_in({"hw.ipynb": "", "utils.py": "x = 1"}).reason


def test_a_broken_notebook_beside_a_good_one_is_flagged(desk, hand_in):
    submission = hand_in({"new.ipynb": desk.notebook()[:80], "old.ipynb": desk.notebook()})
    assert "new.ipynb" in submission.flags[0].reason


def test_packed_data_is_no_reason_for_a_flag(desk, hand_in):
    data = {"train.csv.gz": b"\x1f\x8b\x08\xff", "data.zip": desk.zip({"a.csv": "1"})}
    submission = hand_in({"hw.ipynb": desk.notebook()} | data)
    assert (submission.files, submission.flags) == (data, [])


def test_a_folder_with_only_a_pdf(hand_in):
    assert "hw.pdf: The file is a PDF" in hand_in({"a.csv": "1", "hw.pdf": "%PDF-1.4"}).reason


def test_links_out_and_pipes_are_never_opened(desk):
    decoy = desk.put("s2/hw.ipynb", desk.notebook(OTHER_FIT))
    home = desk.put("s1/hw.ipynb", desk.notebook()).parent
    (home / "inside.csv").symlink_to(desk.put("s1/train.csv", "1"))
    (home / "outside.txt").symlink_to(decoy)
    (home / "classmate").symlink_to(decoy.parent)
    (home / "loop").symlink_to(home / "loop")
    os.mkfifo(home / "pipe")
    os.mkfifo(desk.folder / "s3.ipynb")
    (desk.folder / "s4.ipynb").symlink_to(decoy)
    (desk.folder / "s5").symlink_to(decoy.parent)
    read = desk.read_all()
    assert read["s1"].files == {"inside.csv": b"1", "train.csv": b"1"}
    assert all("link or a special file" in read[name].reason for name in ["s3", "s4", "s5"])


def test_a_name_that_is_cut_for_keeping_still_tells_its_kind(desk):
    (source,) = find_sources([desk.put("x" * 200 + ".py", FIT)])
    assert contents(source) == ([("x" * 147 + ".py", FIT.encode())], [])


def test_paths_from_a_zip_are_safe_to_write(desk):
    paths = ["../../up", "/root/abs", "a", "a/b", "c\\d", "e\x01", "f" * 300, "g" * 99 + "/"]
    entries = dict.fromkeys([*paths, paths[-1] * 20 + "x"], "") | {"hw.ipynb": desk.notebook()}
    found = desk.read("s1.zip", desk.zip(entries)).files
    assert set(found) == {"up", "root/abs", "a", "c/d", "e_", "f" * 150}
