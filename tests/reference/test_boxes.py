import numpy as np
import pytest

from reference.boxes import box_risk_bound, box_sample_size, tightest_box


@pytest.mark.parametrize("p", [1, 2, 5])
@pytest.mark.parametrize(("eps", "delta"), [(0.3, 0.5), (0.1, 0.05), (0.003, 1e-6)])
def test_sample_size_is_the_first_that_meets_the_union_bound(p, eps, delta):
    m = box_sample_size(p, eps, delta)
    failure = 2 * p * np.exp(-np.array([m, m - 1]) * eps / (2 * p))
    assert failure[0] <= delta < failure[1]
    assert box_risk_bound(p, m, delta) <= eps < box_risk_bound(p, m - 1, delta)


@pytest.mark.parametrize("p", [1, 3])
def test_the_tightest_box_keeps_the_promise(p):
    rng, m, delta = np.random.default_rng(p), 200, 0.1
    risks = []
    for X in rng.uniform(size=(300, m, p)):
        low, high = tightest_box(X, np.where((X <= 0.9).all(axis=1), 1, -1))
        risks.append(0.9**p - np.prod(high - low))
    assert 0 < np.quantile(risks, 1 - delta) <= box_risk_bound(p, m, delta)


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (box_sample_size, (0, 0.1, 0.1), "p must"),
        (box_sample_size, (2, 0, 0.1), "eps must"),
        (box_risk_bound, (2, 2.5, 0.1), "m must"),
        (box_risk_bound, (2, 10, 1), "delta must"),
    ],
)
def test_bad_input_is_refused(function, arguments, words):
    with pytest.raises(ValueError, match=words):
        function(*arguments)
