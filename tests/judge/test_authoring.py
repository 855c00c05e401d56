"""What a test's author can rely on."""

import pytest

from grader.errors import UserError
from tests.sets import DOUBLE, TESTS, TOTAL, failures, grade, judge_for, scores

HEAD = "import numpy as np\nimport pytest\n"
FEATURES = """
    import pytest
    import numpy as np
    from fractions import Fraction
    import pandas
    from helpers import FOUR

    pytestmark = pytest.mark.exercise("all")

    def test_values(student):
        assert student.half == Fraction(1, 2) and student.flag is True
        assert student.pair().low == 1 and student.pair() == (1, 2)
        assert "half" in student and "whole" not in student

    def test_objects(student):
        model = student.Model(3)
        assert model.scale == 3 and model.predict(2) == 6 and len(model) == 3
        model.scale = FOUR
        assert student.apply(model.predict, 2) == 8
        assert list(student.count_to(3)) == [0, 1, 2]
        assert np.allclose(student.series(), [1, 2])
        assert student.apply(student.same, model) is model and isinstance(model, student.Model)
        assert np.array_equal(list(student.rows()), np.eye(2))

    def test_tables(student):
        table = pandas.read_csv("data/table.csv")
        pandas.testing.assert_frame_equal(student.same(table), table)

    def test_callbacks(student):
        seen = []
        assert student.apply(lambda x: seen.append(x) or x + 1, 2) == 3 and seen == [2]
        assert student.apply(lambda model: model.predict(2), student.Model(5)) == 10
        with pytest.raises(ZeroDivisionError):
            student.apply(lambda x: 1 / x, 0)

    def test_exceptions(student):
        with pytest.raises(ValueError, match="^negative$"):
            student.refuse()

    def test_typing_and_printing(student, sandbox):
        sandbox.type_in(3, 4)
        student.add_typed()
        assert sandbox.printed == "first? 7\\n"

    def test_generators(student, rng):
        assert student.draw(rng) == rng.random()

    def test_cpu_time_is_measured_outside(student, sandbox):
        student.work()
        assert sandbox.cpu_seconds >= 0.04

    @pytest.fixture(scope="module")
    def model(student):
        return student.Model(2)

    def test_fixtures(model, tmp_path, monkeypatch):
        assert model.predict(2) == 4
"""
ANSWERS = """
    import collections, fractions, time
    half, flag = fractions.Fraction(1, 2), np.True_
    def pair(): return collections.namedtuple("Box", "low high")(1, np.int8(2))
    class Model:
        def __init__(self, scale): self.scale = scale
        def __len__(self): return self.scale
        def predict(self, x): return self.scale * x
    def apply(function, x): return function(x)
    def count_to(n): yield from range(n)
    def same(x): return x
    def rows(): yield from np.eye(2)
    def series(): return pandas.Series([1, 2])
    class Negative(ValueError): pass
    def refuse(): raise Negative("negative")
    def add_typed(): print(int(input("first? ")) + int(input()))
    def draw(rng): return rng.random()
    def work():
        end = time.process_time() + 0.06
        while time.process_time() < end: pass
"""


def one_test(body, decorators=""):
    return f'{HEAD}{decorators}\n@pytest.mark.exercise("f")\ndef test_f(student):\n    {body}\n'


def test_data_objects_callbacks_and_exceptions_cross(tmp_path):
    settings = 'preload = ["pandas"]\nsetup = "import numpy as np, pandas"'
    files = {"helpers.py": "FOUR = 4", "data/table.csv": "a,b\n1,x\n2.5,\n"}
    with judge_for(tmp_path, FEATURES, settings, files) as judge:
        for _ in range(2):
            result = grade(judge, ANSWERS)
            assert (result.flags, failures(result), result.score) == ([], [], 9)


def test_a_check_inside_a_callback_cannot_be_swallowed(tmp_path):
    tests = one_test("def check(x):\n        assert x == 1\n    student.f(check)")
    answer = "def f(check):\n    try: check({})\n    except BaseException: pass"
    with judge_for(tmp_path, tests) as judge:
        assert [grade(judge, answer.format(x)).score for x in (2, 1)] == [0, 1]


def test_public_tests_run_first_and_cases_share_points(tmp_path):
    tests = f"""{HEAD}
@pytest.mark.exercise("a", points=1)
@pytest.mark.parametrize("n", [2, 3, 4])
def test_hidden(student, n):
    assert student.count() == n

@pytest.mark.exercise("b", points=0)
@pytest.mark.public
def test_public(student):
    assert student.count() == 1
"""
    with judge_for(tmp_path, tests) as judge:
        result = grade(judge, "import itertools\ncount = itertools.count(1).__next__")
    assert (failures(result), scores(result), result.max_score) == ([], {"a": 1, "b": 0}, 1)
    assert [check.public for check in result.exercises[1].checks] == [True]


def test_inputs_follow_the_seed_and_not_the_folder(tmp_path):
    def inputs(folder, settings):
        with judge_for(tmp_path / folder, settings=settings) as judge:
            result = grade(judge, "total = lambda x: 0")
        return [failure.call for failure in failures(result)], result.fingerprint

    first, moved, reseeded = inputs("a", "seed = 1"), inputs("b", "seed = 1"), inputs("c", "")
    assert first == moved
    assert first[0] != reseeded[0] and first[1] != reseeded[1]


def test_two_open_sets_keep_their_own_tests_and_references(tmp_path):
    tests = "from reference import ANSWER\n" + one_test("assert student.f == ANSWER")
    for course in 1, 2:
        (tmp_path / f"{course}/reference").mkdir(parents=True)
        (tmp_path / f"{course}/reference/__init__.py").write_text(f"ANSWER = {course}")
    solutions = {"solutions.py": "from reference import ANSWER as f"}
    with (
        judge_for(tmp_path / "1/assignments/ps", tests, files=solutions) as first,
        judge_for(tmp_path / "2/assignments/ps", tests, files=solutions) as second,
    ):
        first.prove(), second.prove()
        assert (grade(first, "f = 1").score, grade(second, "f = 1").score) == (1, 0)


def test_a_library_in_an_environment_inside_the_set_is_loaded_once(tmp_path, monkeypatch):
    tests = one_test("from installed_here import ONE; assert student.f == solution.f is ONE")
    files = {
        ".venv/site-packages/installed_here.py": "ONE = 0.5",
        "solutions.py": "from installed_here import ONE as f",
    }
    monkeypatch.syspath_prepend(tmp_path / ".venv/site-packages")
    with judge_for(
        tmp_path, tests.replace("student", "student, solution", 1), files=files
    ) as judge:
        assert grade(judge, "f = 0.5").score == 1


def test_a_set_keeps_the_libraries_and_the_folders_that_its_conftest_adds(tmp_path):
    import pandas

    tests = "from grader.kit import number\n" + one_test(
        f"import aid, pandas; assert number(student.f) == aid.ONE and id(pandas) == {id(pandas)}"
    )
    files = dict.fromkeys(["grader.py", "numpy.py", "pytest.py", "pandas/notes.py"], "") | {
        "conftest.py": "import os, sys\nsys.path.insert(0, os.path.abspath('helpers'))",
        "helpers/aid.py": "ONE = 1",
    }
    with judge_for(tmp_path, tests, files=files) as judge:
        assert grade(judge, "f = 1").score == 1


@pytest.mark.parametrize(
    "tests",
    [
        one_test("assert student.f() == undefined_name"),
        one_test("1 / 0"),
        one_test("student.f(); raise RuntimeError"),
        one_test("assert student.f() == np.no_such_thing"),
        one_test("return student.f() == 2"),
        one_test("student.f(np)"),
        one_test("student.f = 1"),
        one_test("assert 1 == 2"),
        one_test("pass", '@pytest.mark.usefixtures("unknown")'),
    ],
)
def test_a_broken_test_is_our_error_and_never_a_zero(tmp_path, tests):
    with judge_for(tmp_path, tests) as judge:
        result = grade(judge, "def f(x=0): return 1")
    assert (result.status, result.score) == ("error", None)
    assert "test_set.py::test_f" in result.flags[0].fix


@pytest.mark.parametrize(
    "tests",
    [
        one_test("pytest.skip()"),
        one_test("pass", "@pytest.mark.skip"),
        one_test("pytest.xfail()"),
        one_test("assert student.f() == {}['typo']"),
        one_test("assert student.f() == np.ones(3) * np.ones(4)"),
        one_test("assert isinstance(student.path, __import__('pathlib').Path)"),
    ],
)
def test_a_doubtful_test_earns_nothing_and_asks_for_a_look(tmp_path, tests):
    with judge_for(tmp_path, tests) as judge:
        result = grade(judge, "def f(): return 1", "import pathlib\npath = pathlib.Path()")
    assert (result.status, result.score) == ("review", 0)


def test_an_answer_of_the_wrong_shape_is_simply_wrong(tmp_path):
    with judge_for(tmp_path, one_test("low, high = student.f()")) as judge:
        results = [grade(judge, f"def f(): {body}") for body in ("pass", "return 1, 2, 3")]
    assert [(result.status, result.score) for result in results] == [("graded", 0)] * 2
    assert "add a `return`" in failures(results[0])[0].message


def test_in_a_proven_set_a_wrong_answer_is_never_our_error(tmp_path):
    tests = one_test("if student.f() != 1: raise RuntimeError('no root')")
    with judge_for(tmp_path, tests, files={"solutions.py": "def f(): return 1"}) as judge:
        judge.prove()
        assert grade(judge, "def f(): return 2").score == 0


def test_a_later_cell_does_not_cost_an_answer_that_is_an_object(tmp_path):
    answer = "K = 2\nclass Model:\n    def predict(self, x): return K * x\nf = Model()"
    with judge_for(tmp_path, one_test("assert student.f.predict(1) == 2")) as judge:
        assert grade(judge, answer, "K = 3").score == 1


def test_the_sets_own_data_does_not_count_as_the_students_files(tmp_path):
    data = {f"data/{number}": "" for number in range(10_050)}
    with judge_for(tmp_path, settings="", files=data) as judge:
        assert grade(judge, "import time\ntime.sleep(0.1)", TOTAL, DOUBLE).notes == []


def test_solutions_must_pass_before_a_batch_counts(tmp_path):
    wrong = {"solutions.py": f"{TOTAL}\ndouble = abs"}
    with judge_for(tmp_path, files=wrong) as judge, pytest.raises(UserError, match="fails 1 of"):
        judge.prove()
    with judge_for(tmp_path, files={"solutions.py": f"{TOTAL}\n{DOUBLE}"}) as judge:
        judge.prove()


@pytest.mark.parametrize(
    ("tests", "settings", "message"),
    [
        ("def test_f(:", "", "SyntaxError"),
        ("import absent", "", "No module named 'absent'"),
        ("", "", "has no tests"),
        (
            TESTS + "import unittest\nclass Sums(unittest.TestCase): pass",
            "",
            "Sums would not be run",
        ),
        (TESTS.replace("def test_double", "def check_double"), "", "check_double would not be run"),
        (TESTS + "class TestSums:\n    def __init__(self): pass", "", "cannot collect"),
        ("def test_f(): pass", "", "line 1: mark test_f with"),
        (TESTS.replace("points=2", "points=-2"), "", "line 5: `points` must be a number from 0 up"),
        (
            TESTS.replace("points=2", "pionts=2"),
            "",
            "test_set.py, line 5: .*`pionts`.* is `points`",
        ),
        (
            TESTS.replace("mark.exercise", "mark.exercize"),
            "",
            "line 5: .*`exercize`.* is `exercise`",
        ),
        (TESTS + "pytest.importorskip('absent')", "", "absent"),
        (TESTS, "[limits]\ncell_secs = 1", "assignment.toml, line 3: .* is `cell_seconds`"),
        (TESTS, "cell_seconds = 1", r"line 2: .* under \[limits\]"),
        (TESTS, "[exercises.total]\n[exercises.double]\nuse = 'practise'", "line 4: .* `practice`"),
        (TESTS, "[exercises.total]\n[exercises.duble]", "line 3: .* is `double`"),
        (TESTS + "pytestmark = pytest.mark.pubic", "", "line 16: .* is `public`"),
        (TESTS, "[limits]\ncell_seconds = 0", "positive number"),
        (TESTS, "preload = 'pandas'", "must be"),
        (TESTS, "seed =\xa01", "There is a no-break space there"),
        (TESTS, "seed = “one”", "There is a left double quotation mark there"),
        (TESTS, "preload = ['absent']", "No module named 'absent'"),
        (TESTS, "seed = ", "line 2"),
    ],
)
def test_an_authors_mistake_is_named(tmp_path, tests, settings, message):
    with pytest.raises(UserError, match=message), judge_for(tmp_path, tests, settings) as judge:
        judge.prove()
