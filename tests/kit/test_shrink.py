import numpy as np
import pytest

from grader.kit import Wrong, assume, shrinking
from grader.kit.wrong import wording


def smallest(check, *arrays, tries=150, **options):
    """The last input that failed, when shrunk as the judge does it."""
    seen = []

    def watched(*arrays):
        seen.append([values.tolist() for values in arrays])
        check(*arrays)

    with pytest.raises(Exception) as caught:
        shrinking(watched, *arrays, **options)
    failed = [seen[0]]

    def fails(thunk):
        assert len(seen) <= tries
        try:
            thunk()
        except caught.type:
            failed.append(seen[-1])
            return True
        return False

    caught.value.shrink(fails)
    return failed[-1]


def positives_come_first(x, y):
    if x[y == 1].max(initial=-np.inf) > x[y == -1].min(initial=np.inf):
        raise Wrong(f"There are {len(x)} points out of order.")


def test_a_passing_check_runs_once_and_gives_its_value():
    calls = []
    assert shrinking(lambda x: calls.append(x) or x.sum(), [1, 2]) == 3
    assert len(calls) == 1


@pytest.mark.parametrize("seed", range(20))
def test_200_points_become_two_round_ones(seed):
    rng = np.random.default_rng(seed)
    x, y = smallest(positives_come_first, rng.normal(size=200) * 1e3, rng.choice([-1, 1], 200))
    assert sorted(zip(x, y, strict=True)) == [(0, -1), (1, 1)]


def test_columns_go_only_if_they_may():
    def check(X):
        assert X.min() > -5, "too low"

    X = np.array([[0.3, 1.7, 2.2], [4.1, -8.25, 9.5]])
    assert smallest(check, X, drop_columns=True) == [[[-8]]]
    assert smallest(check, X) == [[[0, -8, 0]]]


def test_ties_and_preconditions_survive():
    def check(x):
        assume(len(x) >= 3 and x.min() > 0)
        assert len(set(x)) == len(x), "a tie"

    assert smallest(check, [7.31, 0.52, 9.9, 7.31, 4.4]) == [[1, 1, 1]]
    with pytest.raises(Exception, match="own input"):
        shrinking(check, [1.0])


def test_it_does_not_slip_to_another_fault():
    def check(x):
        raise Wrong("Too few." if len(x) < 3 else f"Wrong on {len(x)}.")

    assert smallest(check, np.arange(9.0)) == [[0, 0, 0]]


def test_a_crash_shrinks_too_and_the_check_may_change_its_input():
    def check(x):
        x -= 1
        return 1 / float(x.prod())

    assert smallest(check, [3.5, 1, 8]) == [[1]]


def test_it_stops_when_the_judge_says_so():
    def spent(thunk):
        raise SystemExit

    with pytest.raises(Wrong) as caught:
        shrinking(positives_come_first, [1.0, 2.0], [-1, 1])
    with pytest.raises(SystemExit):
        caught.value.shrink(spent)


@pytest.mark.parametrize("arrays", [(), (3,), ([1, 2], [1])])
def test_arrays_must_share_their_rows(arrays):
    with pytest.raises(TypeError, match="one length"):
        shrinking(print, *arrays)


@pytest.mark.parametrize(
    ("first", "second", "is_alike"),
    [
        ("Not [1.5, -2e-07, inf].", "Not [nan].", True),
        ("Got [np.int64(1), np.int64(-1)].", "Got [np.int64(3)].", True),
        ("You have a = b.", "You have a > b.", False),
        ("Too high.", "Too low.", False),
    ],
)
def test_messages_are_alike_if_only_their_numbers_differ(first, second, is_alike):
    assert (wording(first) == wording(second)) == is_alike
