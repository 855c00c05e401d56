import pytest

from grader.demo.variants import EXERCISES, variants

HINTS = {
    "one sign": "both signs?",
    "no constant stump": "every point the same label",
    "grid": "from a grid",
    "cuts between equal points": "two points with equal x",
    "strict inequality": "exactly on the threshold",
    "first axis only": "every axis",
    "threshold from another axis": "from another axis",
    "most correlated axis": "rule of thumb",
    "margin 0 accepted": "margin of exactly 0",
    "early return": "return too early",
    "one pass": "one pass",
    "capped": "no such cap",
    "passes counted": "such as passes",
}

# Searches each axis with `one_axis`, and so inherits its mistake.
EVERY_AXIS = """
def stump_erm_multi(X, y):
    stumps = [(axis, *one_axis(x, y)) for axis, x in enumerate(X.T)]
    return max(stumps, key=lambda h: np.where(X[:, h[0]] <= h[1], h[2], -h[2]) @ y)
"""


def of_kind(kind, exercises=EXERCISES):
    return [
        pytest.param(exercise, variant, id=f"{exercise}: {variant.name}")
        for exercise in exercises
        for variant in variants(exercise)
        if variant.kind == kind
    ]


def on_every_axis(variant):
    return variant.source.replace("def stump_erm(", "def one_axis(") + EVERY_AXIS


@pytest.mark.parametrize(("exercise", "variant"), of_kind("right"))
def test_right_answers_earn_full_marks(marker, seed, exercise, variant):
    marker.accepts("ps5", seed, variant.source)


@pytest.mark.parametrize(("exercise", "variant"), of_kind("wrong"))
def test_mistakes_cost_part_of_their_own_exercise(marker, seed, exercise, variant):
    assert marker.explains("ps5", seed, variant.source, exercise, HINTS[variant.name]).score > 0


@pytest.mark.parametrize(("exercise", "variant"), of_kind("wrong", ["stump_erm"]))
def test_mistakes_on_the_line_are_caught_on_many_axes(marker, seed, exercise, variant):
    marker.explains("ps5", seed, on_every_axis(variant), "stump_erm_multi", HINTS[variant.name])


def test_cubic_loops_lose_only_the_points_for_speed(marker):
    [cubic] = [variant for variant in variants("stump_erm") if variant.kind == "slow"]
    exercises = marker.grade("ps5", "", cubic.source, on_every_axis(cubic))
    for name in ("stump_erm", "stump_erm_multi"):
        [failure] = [check.failure for check in exercises[name].checks if check.failure]
        assert "8 times slower" in failure.message


def test_a_perceptron_without_bias_is_told_so_before_it_hangs(marker):
    [endless] = [variant for variant in variants("perceptron") if variant.kind == "endless"]
    assert marker.explains("ps5", "", endless.source, "perceptron", "bias has not moved").score > 0


@pytest.mark.parametrize("count", ["1", "len(X)", "updates + 1"])
def test_an_invented_count_is_caught(marker, seed, count):
    source = f"""
def perceptron(X, y, honest=perceptron):
    w, b, updates = honest(X, y)
    return w, b, {count}
"""
    marker.explains("ps5", seed, source, "perceptron", "Do you count each update")


@pytest.mark.parametrize(("exercise", "variant"), of_kind("blank"))
def test_stubs_earn_nothing(marker, seed, exercise, variant):
    assert marker.penalises("ps5", seed, variant.source, exercise).score == 0


@pytest.mark.parametrize("threshold", ["-np.inf", "0", "np.inf"])
@pytest.mark.parametrize("sign", [1, -1])
def test_constants_earn_nothing(marker, seed, threshold, sign):
    stubs = f"""
stump_erm = lambda x, y: ({threshold}, {sign})
stump_erm_multi = lambda X, y: (0, {threshold}, {sign})
perceptron = lambda X, y: (np.full(X.shape[1], {sign}), 0, 1)
"""
    assert [exercise.score for exercise in marker.grade("ps5", seed, stubs).values()] == [0, 0, 0]
