import pytest

OTHER_WAYS = """
stump_points = interval_points = lambda: (7, -2.5)
box_points = lambda p: [[s * (i == j) + 3 for j in range(p)] for i in range(p) for s in (-2, 5)]

def stump_realise(x, y):
    return np.inf if y[0] == y[1] else x.mean(), y[x.argmin()]

def interval_realise(x, y):
    P, pad = x[y == 1], abs(x[0] - x[1]) / 2
    return [P.min(), P.max() + pad] if len(P) else [x.max() + 1, x.max() + 2]

def stump_refute(x):
    return np.array([-1.0, 1, -1])[x.argsort().argsort()]

def interval_refute(x):
    return (-stump_refute(x)).tolist()

def box_realise(X, y):
    P = X[y == 1]
    return np.array([P.min(0), P.max(0)] if len(P) else [X.max(0) + 1] * 2)

def box_refute(X):
    extremes = {*X.argmin(0), *X.argmax(0)}
    spare = max(set(range(len(X))) - extremes)
    return [-1 if i == spare else 1 for i in range(len(X))]
"""

STRICTLY_INSIDE = """
def box_refute(X):
    return np.where(((X.min(0) < X) & (X < X.max(0))).all(1), -1, 1)
"""

DISTINCT_EXTREMES = """
def box_refute(X):
    spare = len(X) * (len(X) - 1) // 2 - X.argmin(0).sum() - X.argmax(0).sum()
    return np.where(np.arange(len(X)) == spare, -1, 1)
"""


@pytest.mark.parametrize("source", ["", OTHER_WAYS], ids=["solutions", "other ways"])
def test_right_answers_earn_full_marks(marker, seed, source):
    marker.accepts("ps3", seed, source)


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("stump_points = lambda: [1, 1]", "equal"),
        ("stump_realise = lambda x, y: (np.inf if y[0] == y[1] else x.mean(), y[0])", "sorted"),
        ("stump_realise = lambda x, y: (x.max() + (y[0] == y[1]), y[x.argmin()])", "exactly on"),
        ("stump_realise = lambda x, y: (x[y == 1].max(initial=-np.inf), 1)", "both signs"),
        ("stump_refute = lambda x: [1, -1, 1]", "sorted"),
        ("stump_refute = lambda x: np.where(x == np.median(x), -1, 1)", "equal points"),
        ("interval_realise = lambda x, y: np.sort(x[y == 1])[[0, -1]]", "a = b"),
        ("interval_realise = lambda x, y: (min(x[y == 1]), max(x[y == 1]) + 1e-9)", "with none"),
        ("interval_realise = lambda x, y: (min(x[y == 1]) - .1, max(x[y == 1]) + .1)", "close"),
        ("interval_refute = lambda x: np.array([-1, 1, -1])[x.argsort().argsort()]", "-, +, -"),
        ("box_points = lambda p: [[1, 0], [0, 1], [-1, 0], [0, -1]]", "other dimensions"),
        ("box_points = lambda p: np.vstack([np.eye(p), 2 * np.eye(p)])", "No box gives"),
        ("box_realise = lambda X, y: (X[y == 1].min(0), X[y == 1].max(0))", "no point is positive"),
        (
            "box_refute = lambda X: "
            "[1 if i in [*X.argmin(0)[:2], *X.argmax(0)[:2]] else -1 for i in range(len(X))]",
            "outside the plane",
        ),
        (STRICTLY_INSIDE, "strictly inside?"),
        (DISTINCT_EXTREMES, "extremes all differ"),
    ],
)
def test_mistakes_cost_part_of_their_own_certificate(marker, seed, source, hint):
    exercise = source.removeprefix("\ndef ").split("_")[0] + "_points"
    assert marker.explains("ps3", seed, source, exercise, hint).score > 0


@pytest.mark.parametrize("label", [1, -1])
def test_constants_earn_nothing(marker, seed, label):
    stubs = f"""
stump_points = interval_points = lambda: [0, 0]
box_points = lambda p: np.zeros((2 * p, p))
stump_realise = lambda x, y: (0, {label})
interval_realise = lambda x, y: (-np.inf, {label} * 1000)
box_realise = lambda X, y: (np.full(X.shape[1], -1000 * {label}), np.full(X.shape[1], 1000))
stump_refute = interval_refute = box_refute = lambda x: np.resize([{label}, -{label}], len(x))
"""
    assert [exercise.score for exercise in marker.grade("ps3", seed, stubs).values()] == [0, 0, 0]
