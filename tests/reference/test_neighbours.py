import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from reference.neighbours import knn, one_nn_limit


@pytest.mark.parametrize("k", [1, 3, 9, 25])
@pytest.mark.parametrize("p", [1, 4])
def test_knn_agrees_with_scikit_learn(k, p):
    rng = np.random.default_rng(p)
    X, y = rng.normal(size=(25, p)), rng.choice([-1, 1], 25)
    Q = np.vstack([X, rng.normal(size=(30, p))])
    assert (knn(X, y, Q, k) == KNeighborsClassifier(k).fit(X, y).predict(Q)).all()


def test_knn_tells_adjacent_floats_apart_and_takes_the_earlier_of_equals():
    X = [[1e6], [np.nextafter(1e6, np.inf)], [1e6]]
    assert knn(X, [1, -1, -1], X, 1).tolist() == [1, -1, 1]


def test_the_limit_is_what_the_rule_achieves():
    rng = np.random.default_rng(0)
    px, eta = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.6, 1.0])
    cell = rng.choice(3, 4000, p=px)
    X = (cell + rng.uniform(0, 0.1, 4000))[:, None]
    y = np.where(rng.random(4000) < eta[cell], 1, -1)
    risk = np.mean(knn(X[:1500], y[:1500], X[1500:], 1) != y[1500:])
    assert risk == pytest.approx(one_nn_limit(px, eta), abs=0.03)


def test_the_limit_obeys_cover_and_hart():
    rng = np.random.default_rng(1)
    for n in range(2, 40):
        px, eta = rng.dirichlet(np.ones(n)), rng.random(n)
        bayes = px @ np.minimum(eta, 1 - eta)
        assert bayes < one_nn_limit(px, eta) < 2 * bayes * (1 - bayes)


@pytest.mark.parametrize(
    ("Q", "k", "complaint"),
    [([[0]], 2, "odd"), ([[0]], 3, "at most"), ([[0]], -1, "k must"), ([[0, 0]], 1, "columns")],
)
def test_bad_input_is_refused(Q, k, complaint):
    with pytest.raises(ValueError, match=complaint):
        knn([[0], [1]], [1, -1], Q, k)
