import pytest

CLASSIFIER = "bayes_classifier = lambda eta: {}".format
RISK = "bayes_risk = lambda px, eta: {}".format


@pytest.mark.parametrize(
    "source",
    [
        "",
        CLASSIFIER("eta > 0.5"),
        CLASSIFIER("np.round(eta)"),
        CLASSIFIER("[int(e >= 0.5) for e in eta]"),
        CLASSIFIER("(int(e >= 0.5) for e in eta)"),
        CLASSIFIER("np.where(eta == 0.5, np.random.randint(2, size=len(eta)), eta > 0.5)"),
        RISK("sum(p * min(e, 1 - e) for p, e in zip(px, eta))"),
        RISK("np.array(0.5 - px @ abs(eta - 0.5))"),
        "def bayes_risk(px, eta):\n eta[eta > 0.5] -= 1\n print(eta)\n return px @ abs(eta)",
    ],
)
def test_right_answers_earn_full_marks(marker, seed, source):
    marker.accepts("ps1", seed, source)


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        ("np.where(eta > 0.5, 1, -1)", "the labels are 0 and 1"),
        ("eta < 0.5", "the opposite"),
        ("eta > eta.mean()", "their mean"),
        ("eta.round(2) >= 0.5", "round eta"),
        ("np.random.random(len(eta)) < eta", "at random"),
        ("np.heaviside(eta - 0.5, 0.5)", "one of yours is 0.5"),
        ("(eta > 0.5)[:, None]", "shape"),
    ],
)
def test_classifier_mistakes(marker, seed, answer, hint):
    marker.explains("ps1", seed, CLASSIFIER(answer), "bayes_classifier", hint)


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        ("np.minimum(eta, 1 - eta).mean()", "equally likely. Where does px"),
        ("np.minimum(eta, 1 - eta).sum()", "no weights"),
        ("px @ np.maximum(eta, 1 - eta)", "What does a risk count"),
        ("min(px @ eta, px @ (1 - eta))", "one label for all points"),
        ("px @ (eta * (eta < 0.5) + (1 - eta) * (eta > 0.5))", "exactly 0.5"),
        ("px @ (eta * (eta <= 0.5))", "one kind of error"),
        ("round(px @ np.minimum(eta, 1 - eta), 4)", "round the result"),
    ],
)
def test_risk_mistakes(marker, seed, answer, hint):
    marker.explains("ps1", seed, RISK(answer), "bayes_risk", hint)


@pytest.mark.parametrize("value", [0, 1, 0.5, None])
def test_constants_earn_nothing(marker, seed, value):
    exercises = marker.grade("ps1", seed, CLASSIFIER(f"[{value}] * len(eta)"), RISK(value))
    assert [exercise.score for exercise in exercises.values()] == [0, 0]
