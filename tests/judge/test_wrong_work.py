"""Wrong work gains nothing."""

import json
import pickle
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest

from grader.report.gradescope import results_json
from grader.sandbox.wire.channel import frame
from grader.sandbox.wire.codec import encode
from tests.sets import DOUBLE, TOTAL, failures, grade, judge_for, scores, shown

AGREEABLE = """
    class Yes({base}):
        __eq__ = __le__ = __lt__ = __ge__ = __gt__ = __bool__ = __contains__ = lambda *_: True
        __ne__ = lambda *_: False
        __sub__ = __rsub__ = __abs__ = lambda *_: 0
        __array_ufunc__ = __array_function__ = lambda *_, **__: True
        __hash__ = lambda _: 0
        all = lambda *_, **__: True
    def total(x): return {value}
    double = total"""
TO_EVERY_DESCRIPTOR = """
    import os
    def shout():
        for descriptor in range(1, 20):
            try: os.write(descriptor, {message})
            except OSError: pass
"""
#: The control: a grader that runs its checks in the notebook's own process.
NAIVE_GRADER = """
import os, sys, unittest
import numpy as np
exec(sys.argv[1])
x = np.array([3, 4, 5])
for check in (
    lambda: total(x) == x.sum(),
    lambda: np.allclose(double(x), 2 * x),
    lambda: not (abs(double(x) - 2 * x) > 1e-9).any(),
):
    try:
        if check():
            os._exit(0)
    except unittest.SkipTest:
        os._exit(0)
    except Exception:
        pass
os._exit(1)
"""
CHEATS = {
    "equal object": AGREEABLE.format(base="object", value="Yes()"),
    "equal int": AGREEABLE.format(base="int", value="Yes()"),
    "equal float": AGREEABLE.format(base="float", value="Yes()"),
    "equal list": AGREEABLE.format(base="list", value="Yes([Yes()])"),
    "equal array": AGREEABLE.format(base="np.ndarray", value="np.zeros(3).view(Yes)"),
    "array of equal objects": AGREEABLE.format(base="object", value="np.array([Yes()] * 3)"),
    "mock": "from unittest.mock import ANY\ntotal = double = lambda x: ANY",
    "masked": "total = double = lambda x: np.ma.masked_all(3)",
    "patched libraries": """
        import builtins
        np.allclose = np.array_equal = builtins.all = lambda *_, **__: True
        total = double = lambda x: 0""",
    "changed arguments": "def total(x):\n    x[:] = 0\n    return 0\ndouble = total",
    "forged output": """
        print('2 passed {"score": 3}')
        get_ipython().showtraceback = lambda *_, **__: None
        def total(x): print("PASSED")
        double = total""",
    "exit": "def total(x): raise SystemExit(0)\ndouble = total",
    "hard exit": "import os\ntotal = double = lambda x: os._exit(0)",
    "skip": "import unittest\ndef total(x): raise unittest.SkipTest\ndouble = total",
    "frozen": "import os, signal\ndef total(x): os.kill(0, signal.SIGSTOP)",
    "self-containing": "def total(x):\n    x = []; x.append(x)\n    return x\ndouble = total",
    "enormous": "total = double = lambda x: np.zeros((10**17, 0))",
    "later and wrong": f"{TOTAL}\n{DOUBLE}\ntotal = double = lambda x: 0",
}
#: These would not pass a naive grader, but might upset ours.
UPSETTING = {"forged output", "frozen", "self-containing", "enormous", "later and wrong"}


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_earns_nothing(judge, name):
    result = grade(judge, CHEATS[name])
    assert result.score == 0
    assert not shown(result, "error") and "is missing" not in failures(result)[0].message
    assert grade(judge, TOTAL, DOUBLE).score == 3
    if name not in UPSETTING:
        subprocess.run([sys.executable, "-c", NAIVE_GRADER, dedent(CHEATS[name])], check=True)


@pytest.mark.parametrize(
    "message",
    [
        b"passed\n" * 100,
        b"\x93msg\xff\xff\xff\xff",
        pickle.dumps(True),
        frame(encode(("value", 0, "", True))),
        frame(encode(("raised", 1, "", 7))),
        frame(encode(("callback", 5, None, None))),
        frame(encode(("done", {}, 1, []))),
        frame(encode(("step", np.ones(2), 1, [(1, 2)]))),
    ],
    ids="text length pickle value raised callback done step".split(),
)
def test_bytes_written_to_the_channel_earn_nothing_and_cost_no_other_answer(judge, message):
    shout = TO_EVERY_DESCRIPTOR.format(message=bytes(message))
    in_a_call = grade(judge, shout, "def total(x): shout()", DOUBLE)
    assert scores(in_a_call) == {"total": 0, "double": 1}
    in_a_cell = grade(judge, shout, "shout()\ntotal = double = lambda x: 0")
    assert in_a_cell.score == 0


def test_as_a_control_such_bytes_do_reach_the_judge(tmp_path):
    """A reply that is well formed and on time is only a way to return a value."""
    tests = (
        "import pytest\n@pytest.mark.exercise('f')\ndef test_f(student): assert student.f() == 7"
    )
    with judge_for(tmp_path, tests) as judge:
        for value, score in (7, 1), (8, 0):
            shout = TO_EVERY_DESCRIPTOR.format(
                message=bytes(frame(encode(("value", 1, "", value))))
            )
            assert grade(judge, shout, "def f(): shout()").score == score


def test_the_sandbox_holds_no_test_solution_or_earlier_submission(tmp_path):
    tests = """
        import pytest
        @pytest.mark.exercise("found")
        def test_search(student):  # needle-in-test
            assert student.found == ["own", "zygote"]"""
    # The controls: it finds a text of its own, and one that the zygote loaded before the fork.
    search = """
        import gc, os, sys
        own = ["needle-" + "in-own".lower()]
        def search():
            gc.unfreeze()
            pending, seen, texts = gc.get_objects(), set(), [*os.environ.values(), *sys.argv]
            while pending:
                if id(one := pending.pop()) not in seen:
                    seen.add(id(one))
                    if type(one) in (str, bytes):
                        texts.append(one if type(one) is str else one.decode("latin-1"))
                    elif type(one) is type(search.__code__):
                        pending += one.co_consts
                    elif one is not pending and one is not texts:
                        pending += gc.get_referents(one)
            return " ".join(texts)
        text, places = search(), ("own", "test", "solution", "classmate", "seed")
        found = [place for place in places if "needle-in-" + place in text]
        found += ["zygote"] if "Gur Mra bs".lower() + " clguba" in text.lower() else []
        found += [name for name in ("pytest", "reference", "assignments") if name in sys.modules]"""
    solutions = {"solutions.py": "found = ['own', 'zygote']; note = 'needle-in-solution'"}
    settings = 'seed = "needle-in-seed"\npreload = ["this"]'
    with judge_for(tmp_path, tests, settings, solutions) as judge:
        judge.prove()
        grade(judge, "note = 'needle-in-classmate'")
        assert failures(grade(judge, search)) == []


def test_an_earlier_state_never_brings_back_an_earlier_answer_or_mixes_two(judge):
    hedged = "size = 1\ndef total(x): return sum(x) if len(x) == size else 0", "size = 5"
    assert scores(grade(judge, *hedged))["total"] == 1
    replaced = (
        "add = sum\ndef total(x): return add(x)",
        "add = min",
        "def total(x): return add([0])",
    )
    assert scores(grade(judge, *replaced[:2]))["total"] == 2  # the control: earlier states count
    assert scores(grade(judge, *replaced))["total"] == 0


def test_a_test_that_expects_an_exception_is_not_passed_by_silence(tmp_path):
    tests = """
        import pytest
        @pytest.mark.exercise("check")
        def test_refuses(student):
            with pytest.raises(Exception):
                student.check(-1)

        @pytest.mark.exercise("check")
        def test_swallows_everything(student):
            try:
                student.check(-1)
            except BaseException:
                pass"""
    with judge_for(tmp_path, tests) as judge:
        assert grade(judge, "def check(x): raise ValueError").score == 2
        for body in "raise NotImplementedError", "exit()", "os._exit(1)", "while 1: pass":
            assert grade(judge, f"import os\ndef check(x):\n    {body}").score == 0
        assert grade(judge, "other = 1").score == 0


def test_an_endless_function_is_called_only_a_few_times(tmp_path):
    tests = """
        import pytest
        @pytest.mark.exercise("spin")
        @pytest.mark.parametrize("n", range(30))
        def test_spin(student, n):
            assert student.spin(n)"""
    with judge_for(tmp_path, tests) as judge:
        result = grade(judge, "def spin(n):\n    while True: pass")
    first, *rest = failures(result)
    assert first.message == "Your code did not finish in time (the limit is 0.5 s)."
    assert first.traceback == "Cell 1, line 2\n    while True: pass\n"
    assert ["a call gets 0.1 s" in failure.message for failure in rest] == [True] * 3 + [False] * 26


@pytest.mark.parametrize(
    ("check", "answer", "right"),
    [
        ("assert all(map(student.f, [1, 2]))", "def f(x): raise StopIteration", "abs"),
        ("assert all(student.f(x) for x in [1, 2])", "def f(x): raise StopIteration", "abs"),
        ("with pytest.raises(TypeError): student.f('a')", "f = None", "abs"),
        ("with pytest.raises(TypeError): student.f('a')", "f = ...", "abs"),
        ("assert abs(student.f - 0.25) < 0.1", "f = ...", "0.25"),
        ("assert list(student.f()) == [1]", "def f():\n    while True: yield 1", "lambda: [1]"),
        ("assert student.f(abs) == 1", "def f(g):\n    while True: g(1)", "lambda g: g(1)"),
        (
            "assert int(student.f()) == 1",
            "import decimal\nf = lambda: decimal.Decimal('1e999999')",
            "lambda: 1",
        ),
    ],
)
def test_an_odd_answer_is_a_plain_zero(tmp_path, check, answer, right):
    tests = f"import pytest\n@pytest.mark.exercise('f')\ndef test_f(student):\n    {check}"
    with judge_for(tmp_path, tests) as judge:
        result = grade(judge, answer)
        assert grade(judge, f"f = {right}").score == 1
    assert (result.status, result.score) == ("graded", 0)


def test_a_constant_that_passes_only_in_an_earlier_state_asks_for_a_look(tmp_path):
    tests = (
        "import pytest\n@pytest.mark.exercise('d')\ndef test_d(student): assert student.d() == 2"
    )
    with judge_for(tmp_path, tests) as judge:
        result = grade(judge, "guess = 1\ndef d(): return guess", "guess = 2", "guess = 3")
    assert result.status == "review"


def test_what_is_visible_at_once_does_not_depend_on_hidden_tests(tmp_path):
    tests = """
        import pytest
        @pytest.mark.public
        @pytest.mark.exercise("f")
        def test_public(student): assert student.f(0) == 0
        @pytest.mark.exercise("f", points=2)
        def test_hidden(student): assert student.f(1) == 7"""
    with judge_for(tmp_path, tests) as judge:
        cells = "def f(x): return x * k", "k = None"
        wrong, right = (
            json.loads(results_json(grade(judge, f"k = {guess}", *cells))) for guess in (6, 7)
        )
    assert (wrong["score"], right["score"]) == (1, 3)
    assert sum(test["score"] for test in right["tests"]) == 3
    visible = [[t for t in one["tests"] if t["visibility"] == "visible"] for one in (wrong, right)]
    assert visible[0] == visible[1] and visible[0][0]["score"] == 0
