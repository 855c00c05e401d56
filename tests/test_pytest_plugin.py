"""Plain pytest on a problem set, each run in a process of its own."""

import os
import re
import subprocess
import sys
from textwrap import dedent

import pytest

from tests.sets import DOUBLE, TESTS, TOTAL, judge_for, write_set

SOLUTIONS = {"solutions.py": f"{TOTAL}\n{DOUBLE}\n"}
#: These hold both under the judge and under plain pytest.
ALIKE = """
import os, random
import numpy as np
import pytest

pytestmark = pytest.mark.exercise("all")

@pytest.fixture(scope="session")
def counter(student):
    return student.Counter()

@pytest.mark.public
def test_names(student, solution):
    assert "spoil" in student and "absent" not in student
    assert student.ANSWER == solution.ANSWER == 2
    student.LIST.append(1)
    assert student.LIST == []

def test_arguments_are_copies(student, counter):
    numbers = np.ones(2)
    assert type(student.spoil(numbers)) is float
    assert counter.spoil(x=numbers) == 0
    assert numbers.tolist() == [1, 1]

def test_objects_and_callbacks(student, counter):
    assert isinstance(counter, student.Counter) and student.apply(lambda c: c, counter) == counter
    assert student.apply(lambda x: x + 1, 1) == 2
    assert list(student.count(3)) == [0, 1, 2]
    with pytest.raises(ZeroDivisionError):
        student.apply(lambda x: 1 / x, 0)

def test_sandbox(student, sandbox):
    sandbox.type_in(3, "b")
    assert (student.ask(), sandbox.printed) == ("3", "? ")
    assert student.ask() == "b"
    student.work(0.02)
    assert sandbox.cpu_seconds >= 0.02 and sandbox.printed == ""
    sandbox.note("a remark")
    sandbox.flag("a doubt")

def test_folder(student):
    assert open("data/x.txt").read() == student.read() == "x"

class TestStreams:
    @pytest.mark.parametrize("case", ["a::b", 2])
    def test_streams(self, rng, case):
        with open("draws", "a") as file:
            print(rng.random(), random.random(), np.random.default_rng().random(), file=file)
"""
ALIKE_FILES = {
    "data/x.txt": "x",
    "mistakes.py": "# %% Wrong.\nspoil = spoil",
    "solutions.py": dedent("""
        import time
        ANSWER, LIST = np.int64(2), []
        def spoil(x):
            x[0] = 0
            return x[0]
        class Counter:
            def spoil(self, x): return spoil(x)
        def apply(f, x): return f(x)
        def count(n): yield from range(n)
        def ask(): return input("? ")
        def read(): return open("data/x.txt").read()
        def work(seconds):
            end = time.process_time() + seconds
            while time.process_time() < end: pass"""),
}


def run(folder, *arguments, typed=""):
    command = [sys.executable, "-P", "-m", "pytest", "-p", "grader.pytest_plugin", "-q"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [*command, *arguments],
        cwd=folder,
        env=environment,
        input=typed,
        text=True,
        capture_output=True,
    )
    return done.stdout + done.stderr


def test_tests_see_what_they_see_under_the_judge(tmp_path):
    folder = tmp_path / "assignments" / "one"
    with judge_for(folder, ALIKE, files=ALIKE_FILES) as judge:
        judge.prove()
    draws = (folder / "draws").read_text()
    assert len(set(draws.split())) == 6
    for place, *arguments in (
        (tmp_path, "assignments/one", "--strict-markers", "--doctest-modules", "-Werror"),
        (folder,),
        (folder, "--rootdir", tmp_path / "assignments", "test_set.py"),
    ):
        (folder / "draws").unlink()
        output = run(place, "-rP", *arguments)
        assert "7 passed" in output
        assert "a remark" in output and "a doubt" in output
        assert (folder / "draws").read_text() == draws


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_sets_keep_their_modules_to_themselves(tmp_path, mode):
    tests = """
        import pytest, neighbour, reference

        @pytest.mark.exercise("own")
        def test_own(student, from_conftest):
            import late, solutions
            own = {student.OWN, student.late(), solutions.OWN, neighbour.OWN, late.OWN}
            assert own | {from_conftest, reference.OWN} == {"NAME"}"""
    conftest = (
        "import pytest, neighbour\n@pytest.fixture\ndef from_conftest(): return neighbour.OWN"
    )
    for name in "ab":
        own = f"OWN = {name!r}"
        solutions = "from neighbour import OWN\ndef late():\n    import late\n    return late.OWN"
        files = {"neighbour.py": own, "late.py": own, "../../reference/__init__.py": own}
        files |= {"solutions.py": solutions, "conftest.py": conftest}
        write_set(tmp_path / name / "assignments" / name, tests.replace("NAME", name), files=files)
    (tmp_path / "test_outside.py").write_text(
        dedent(f"""
        import os, pytest
        def test_outside(request):
            assert os.getcwd() == {str(tmp_path)!r}
            with pytest.raises(ImportError):
                import neighbour
            with pytest.raises(pytest.FixtureLookupError):
                request.getfixturevalue("rng")""")
    )
    for paths in [], ["a/assignments/a", "test_outside.py", "b/assignments/b/test_set.py"]:
        assert "3 passed" in run(tmp_path, f"--import-mode={mode}", *paths)


def test_other_projects_pay_nothing_and_see_nothing(tmp_path):
    test = """
        import sys
        def test_nothing(pytestconfig):
            assert "grader.pytest_plugin" in sys.modules
            assert not {"numpy", "grader.assignment"} & sys.modules.keys()
            assert "exercise" not in str(pytestconfig.getini("markers"))"""
    (tmp_path / "test_other.py").write_text(dedent(test))
    (tmp_path / "conftest.py").touch()
    assert "1 passed" in run(tmp_path)


def test_a_debugger_stops_in_the_solution(tmp_path):
    solutions = "def double(x):\n    breakpoint()\n    return 2 * x"
    write_set(tmp_path, files={"solutions.py": solutions})
    output = run(tmp_path, "-k", "double", typed="p x.shape\ncontinue\n")
    assert "solutions.py(" in output and "(3,)" in output and "1 passed" in output


def test_setup_may_hold_magics(tmp_path):
    settings = 'setup = "%matplotlib inline\\nimport numpy as np"'
    assert "3 passed" in run(write_set(tmp_path, settings=settings, files=SOLUTIONS))


def test_wrong_and_missing_answers_fail_and_dropped_ones_are_skipped(tmp_path):
    more = """
@pytest.mark.exercise(name="old")
def test_old(student): student.old()
@pytest.mark.exercise("total")
def test_returns(): return False"""
    settings = '[exercises.old]\nuse = "dropped"'
    write_set(tmp_path, TESTS + more, settings, {"solutions.py": "def total(x): return 0"})
    output = run(tmp_path)
    assert "4 failed, 1 skipped" in output
    assert "`double` is missing: solutions.py" in output


@pytest.mark.parametrize("conftest", [{}, {"conftest.py": ""}], ids=["plain", "conftest"])
@pytest.mark.parametrize(
    ("settings", "files", "message"),
    [("", {}, "has no solutions.py"), ("sede = 1", SOLUTIONS, "`seed`")],
    ids=["no solutions", "bad settings"],
)
def test_a_broken_set_is_explained(tmp_path, settings, files, message, conftest):
    write_set(tmp_path / "one", settings=settings, files=files | conftest)
    for arguments in [], ["one/test_set.py"]:
        output = run(tmp_path, *arguments)
        assert message in output
        assert (
            "Traceback" not in output and "pytest_plugin" not in output and "passed" not in output
        )


#: A test's body or its marker, and whether the grader passes the solutions on it.
CASES = {
    "skips": ("", "pytest.skip()", False),
    "is_skipped": ("@pytest.mark.skipif(True, reason='no')", "pass", False),
    "is_expected_to_fail": ("@pytest.mark.xfail", "assert student.one() == 2", False),
    "passes_unexpectedly": ("@pytest.mark.xfail(strict=True)", "assert student.one() == 1", True),
    "needs_a_fixture_of_pytests": ("@pytest.mark.usefixtures('capsys')", "pass", False),
    "swallows_a_lack": ("", "with contextlib.suppress(BaseException): student.absent", False),
    "reads_a_hidden_file": ("", "assert student.peek()", False),
    "is_too_slow": ("", "assert student.slow()", False),
    "uses_a_notebooks_names": ("", "assert student.in_a_notebook()", True),
    "changes_a_global": ("", "SEEN.append(1); assert student.one() == len(SEEN)", True),
    "finds_it_as_it_was": ("", "assert student.one() and not SEEN", True),
    "is_reached_by_a_conftest_above": ("", "assert student.one() and 'A' not in os.environ", True),
}
CASE_SOLUTIONS = """
import time
def one(): return 1
def peek(): return open("expected.json").read()
def in_a_notebook(): return __name__ == "__main__" and bool(get_ipython())
def slow():
    end = time.process_time() + 0.8
    while time.process_time() < end: pass
    return True
"""


def test_each_verdict_is_the_graders_with_or_without_a_debugger(tmp_path):
    tests = "import contextlib, os, pytest\nSEEN = []\n" + "".join(
        f"{mark}\n@pytest.mark.exercise({name!r})\ndef test_{name}(student):\n    {body}\n"
        for name, (mark, body, _) in CASES.items()
    )
    files = {"solutions.py": CASE_SOLUTIONS, "expected.json": "1"}
    with judge_for(tmp_path / "set", tests, files=files) as judge:
        results = [judge.grade(judge.assignment.solutions, [case]) for case in judge.suite.cases]
    assert [result.score == 1 for result in results] == [passes for *_, passes in CASES.values()]
    (tmp_path / "conftest.py").write_text(
        "import pytest\n@pytest.fixture(autouse=True)\n"
        "def a(monkeypatch): monkeypatch.setenv('A', '')"
    )
    for options in [], ["-s"]:
        outcomes = re.findall(r"^([A-Z]+) \S+::test_(\w+)", run(tmp_path, "-rA", *options), re.M)
        assert {name: word == "PASSED" for word, name in outcomes} == {
            name: passes for name, (*_, passes) in CASES.items()
        }


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("def test_unmarked(): pass", "mark test_unmarked with"),
        ("@pytest.mark.exercise('total')\ndef check(): pass", "check would not be run"),
        ("pytest.importorskip('no_such_module')", "skips itself"),
    ],
)
def test_a_set_that_the_grader_refuses_fails(tmp_path, more, message):
    output = run(write_set(tmp_path, f"{TESTS}\n{more}", files=SOLUTIONS))
    assert message in output and "passed" not in output
