import pytest


def answer(box, points="X[y == 1]", empty="np.ones(X.shape[1]), np.zeros(X.shape[1])"):
    return f"def tightest_box(X, y):\n P = {points}\n return ({box}) if len(P) else ({empty})"


TIGHT = "P.min(0), P.max(0)"


@pytest.mark.parametrize(
    "source",
    [
        "",
        answer(TIGHT),
        answer("np.sort(P, axis=0)[[0, -1]]"),
        answer("[list(map(min, P.T)), tuple(map(max, P.T))]"),
        answer(TIGHT, empty="np.eye(X.shape[1])[0], np.zeros(X.shape[1])"),
    ],
)
def test_right_answers_earn_full_marks(marker, seed, source):
    marker.accepts("ps4", seed, source)


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        (answer(TIGHT, points="X[y.astype(bool)]"), "-1 counts as True"),
        (answer("P.min(0) - 1e-9, P.max(0) + 1e-9"), "pad or shrink"),
        (answer("P.min(0) + 0.01, P.max(0) - 0.01"), "pad or shrink"),
        (answer("P.min(0), P.max(0, initial=0)"), "start from"),
        (answer("P.min(0, initial=99999), P.max(0)"), "start from"),
        (answer(TIGHT, empty="X[0] * 0, X[0] * 0"), "should be empty"),
        (answer(TIGHT, empty=TIGHT), "With no positive point"),
        (answer("P[:, :2].min(0), P[:, :2].max(0)"), "shape"),
    ],
)
def test_mistakes(marker, seed, source, hint):
    marker.explains("ps4", seed, source, "tightest_box", hint)


@pytest.mark.parametrize("box", ["X[0] * 0, X[0] * 0", "X[0] + 1, X[0]", "None"])
def test_constants_earn_nothing(marker, seed, box):
    assert marker.penalises("ps4", seed, answer(box, empty=box), "tightest_box").score == 0
