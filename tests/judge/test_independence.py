"""No submission's score depends on who was graded before it."""

import pytest

from tests.sets import failures, grade, judge_for

RIGHT = "def f(x): return x"


@pytest.mark.parametrize("scope", ["function", "module", "session"])
def test_after_a_fixture_met_a_missing_endless_or_crashing_answer(tmp_path, scope):
    tests = f"""
        import pytest
        @pytest.fixture(scope="{scope}")
        def two(student):
            return student.f(2)
        @pytest.mark.exercise("f")
        @pytest.mark.parametrize("n", [1, 2])
        def test_f(two, n):
            assert two + n == 2 + n"""
    bodies = "raise NotImplementedError", "while True: pass", "exit()", "1 / 0", "return None"
    with judge_for(tmp_path, tests) as judge:
        for answer in "f_is_missing = 1", *(f"def f(x):\n    {body}" for body in bodies):
            assert grade(judge, answer).score == 0
            assert grade(judge, RIGHT).score == 1


def test_inputs_are_the_same_whatever_the_tests_keep_between_runs(tmp_path):
    tests = """
        import random, numpy as np, pytest
        GENERATOR, SAMPLE, count = np.random.default_rng(), [1], 0
        @pytest.mark.exercise("f")
        @pytest.mark.parametrize("given", [np.random.rand(2), [random.random()]])
        def test_f(student, given):
            global count
            count += 1; SAMPLE[0] += 1; given[0] += 1
            drawn = GENERATOR.random(), np.random.default_rng().random(), random.random()
            assert not student.f((count, SAMPLE, given, drawn))"""
    seen = []
    for _ in range(2):
        with judge_for(tmp_path, tests) as judge:
            seen += [failures(grade(judge, RIGHT)) for _ in range(2)]
    assert len(seen[0]) == 2 and seen[1:] == seen[:1] * 3


def test_a_shared_object_is_made_again_after_a_crash(tmp_path):
    tests = """
        import pytest
        @pytest.fixture(scope="module")
        def model(student):
            return student.Model()
        @pytest.mark.exercise("Model", points=3)
        @pytest.mark.parametrize("x", [0, 1, 2])
        def test_model(model, x):
            assert model.predict(x) == x"""
    answer = "import os\nclass Model:\n    def predict(self, x): return x or os._exit(1)"
    with judge_for(tmp_path, tests) as judge:
        assert grade(judge, answer).score == 2
