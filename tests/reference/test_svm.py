from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

from reference import svm
from reference.svm import hard_svm, linear_rademacher, soft_svm


@pytest.mark.parametrize(("m", "p"), [(2, 1), (9, 1), (3, 6), (12, 2), (60, 4)])
def test_hard_svm_agrees_with_a_quadratic_programme(m, p):
    rng = np.random.default_rng(m)
    for _ in range(4):
        X, y = rng.normal(size=(m, p)), np.resize([1, -1], m)
        X[:, 0] = y * (0.1 + abs(X[:, 0]))
        rows = y[:, None] * np.c_[X, np.ones(m)]
        margins = {"type": "ineq", "fun": lambda v, rows=rows: rows @ v - 1}
        best = minimize(lambda v: v[:-1] @ v[:-1], np.zeros(p + 1), constraints=margins, tol=1e-9)
        for scale, shift in [(1, 0), (1e-3, 0), (50, 1e6)]:
            w, b = hard_svm(moved := scale * X + shift, y)
            assert (y * (moved @ w + b)).min() == pytest.approx(1)
            assert scale * np.linalg.norm(w) == pytest.approx(best.fun**0.5, rel=1.1e-4)


@pytest.mark.parametrize(("m", "p", "gap"), [(1000, 20, 0.05), (300, 3, 1e-4), (30, 60, 1)])
def test_hard_svm_finds_a_planted_margin(m, p, gap):
    rng = np.random.default_rng(p)
    X, y = rng.normal(size=(m, p)), np.resize([1, -1], m)
    X[:, 0] = y * (gap + abs(X[:, 0]))
    X[:4, 0] = y[:4] * gap
    X[2:4, 1:] = -X[:2, 1:]  # two segments that cross, seen along the first axis
    w, b = hard_svm(X, y)
    assert (y * (X @ w + b)).min() == pytest.approx(1)
    assert np.linalg.norm(w) == pytest.approx(1 / gap, rel=1.1e-4)


def test_hard_svm_takes_repeated_points():
    w, b = hard_svm([[0], [0], [4], [4], [9]], [-1, -1, 1, 1, 1])
    assert [*w, b] == pytest.approx([0.5, -1])


@pytest.mark.parametrize("lam", [0.01, 0.3, 10])
def test_soft_svm_agrees_with_liblinear(lam):
    rng = np.random.default_rng(0)
    for m, p in [(2, 3), (15, 1), (50, 4)]:
        y = np.resize([1, -1], m)
        X = rng.normal(size=(m, p)) + y[:, None] / 2
        X[0] = 0
        options = {"tol": 1e-8, "max_iter": 10**6, "random_state": 0}
        peer = LinearSVC(C=1 / (2 * lam * m), loss="hinge", fit_intercept=False, **options)
        ours, theirs = (
            lam * w @ w + np.maximum(0, 1 - y * (X @ w)).mean()
            for w in (soft_svm(X, y, lam), peer.fit(X, y).coef_[0])
        )
        assert ours == pytest.approx(theirs, rel=1e-4)


def test_soft_svm_on_one_class_and_on_no_signal():
    assert soft_svm([[2], [4]], [-1, -1], 0.01) == pytest.approx([-0.5], rel=1e-3)
    assert soft_svm([[0, 0]], [1], 1).tolist() == [0, 0]
    assert soft_svm([[1], [1]], [1, -1], 1) == pytest.approx([0], abs=0.01)


def test_soft_svm_says_when_it_gives_up(monkeypatch):
    monkeypatch.setattr(svm, "MAX_SVM_STEPS", 2)
    with pytest.raises(ValueError, match="raise lam"):
        soft_svm(np.eye(5), [1] * 5, 0.01)


def test_linear_rademacher_agrees_with_a_search_of_the_circle():
    rng = np.random.default_rng(1)
    angles = np.linspace(0, 2 * np.pi, 5000)
    for m in range(1, 7):
        X, B = rng.normal(size=(m, 2)), rng.uniform(0.5, 3)
        values = X @ (B * np.array([np.cos(angles), np.sin(angles)]))
        searched = np.mean([(signs @ values).max() / m for signs in product([-1, 1], repeat=m)])
        assert linear_rademacher(X, B) == pytest.approx(searched)
        assert searched <= B * np.linalg.norm(X, axis=1).max() / m**0.5


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (hard_svm, ([[0], [1]], [1, 1]), "both labels"),
        (hard_svm, ([[1], [1]], [1, -1]), "separable"),
        (hard_svm, ([[0, 0], [3, 2], [0, 1], [2, 0], [5, 7]], [1, 1, -1, -1, 1]), "separable"),
        (hard_svm, ([0, 1], [1, -1]), "shape"),
        (soft_svm, ([[1]], [1], 0), "lam"),
        (linear_rademacher, ([[1]], -1), "B"),
        (linear_rademacher, ([[1]] * 21, 1), "too many"),
    ],
)
def test_bad_input_is_refused(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
