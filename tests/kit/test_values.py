from collections import namedtuple
from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import inf, nan

import numpy as np
import pandas as pd
import pytest

from grader.kit import Wrong, array, check_choice, check_close, number, parts
from grader.kit.wrong import wording


class EqualToEverything:
    def __eq__(self, other):
        return True

    def __float__(self):
        return 1.0


@pytest.mark.parametrize(
    "one", [1, 1.0, True, np.True_, np.float32(1), np.array(1), Fraction(1), Decimal(1)], ids=repr
)
def test_a_number_may_have_any_type(one):
    assert number(one) == 1
    assert array([one, -inf], (2,)).tolist() == [1, -inf]


@pytest.mark.parametrize(
    "make",
    [list, tuple, np.array, pd.Series, iter, lambda values: np.array(values, dtype=object)],
)
def test_any_ordered_container_will_do(make):
    assert array(make([3, 4]), (2,)).tolist() == [3, 4]
    assert array([make([1, 2]), make([3, 4])], (2, 2)).tolist() == [[1, 2], [3, 4]]
    assert parts(make([3, 4]), "a", "b") == [3, 4]


@pytest.mark.parametrize("value", [2 + 0j, 2 - 1e-16j, 2e9 + 1e-3j, np.complex64(2)], ids=repr)
def test_an_imaginary_part_that_is_only_rounding_is_dropped(value):
    assert number(value) == value.real
    assert array([value, 1], (2,)).tolist() == [value.real, 1]
    assert array(np.array([[value, 1]]), (1, 2)).tolist() == [[value.real, 1]]


@pytest.mark.parametrize("make", [np.array, np.ndarray.tolist])
def test_a_wrong_length_and_an_extra_axis_are_told_apart_without_their_numbers(make):
    def complaint(shape):
        with pytest.raises(Wrong) as caught:
            array(make(np.ones(shape)), (3,))
        return wording(str(caught.value))

    assert complaint(2) == complaint(4) != complaint((3, 1))


def test_parts_may_differ_in_shape():
    assert parts(namedtuple("Fit", "w b")([1, 2], 3), "w", "b") == [[1, 2], 3]


@pytest.mark.parametrize(
    ("value", "shape", "complaint"),
    [
        (None, (), "return missing"),
        ("1", (), "got text"),
        (["1", "2"], (2,), "starts with text"),
        (np.array(["1", "2"]), (2,), "other things than numbers"),
        (nan, (), "NaN"),
        ([1, nan], (2,), "NaN"),
        (Decimal("sNaN"), (), "single number"),
        (1j, (), "got a complex number"),
        (1 + 1e-6j, (), "got a complex number"),
        (complex(inf, inf), (), "got a complex number"),
        ([1, 1j], (2,), "holds complex numbers"),
        (np.array([1, 1j]), (2,), "holds complex numbers"),
        (np.array([1, 2], dtype=complex), (3,), r"got an array of shape \(2,\)\.$"),
        (np.datetime64(6, "ns"), (), "another kind of object"),
        (np.timedelta64(6, "ns"), (), "another kind of object"),
        (np.array([6], dtype="datetime64[ns]"), (1,), "other things than numbers"),
        (10**400, (), "too large"),
        (EqualToEverything(), (), "another kind of object"),
        ([1], (), "sequence of length 1"),
        (1, (1,), r"shape \(1,\), but got a single number"),
        (np.ones((2, 1)), (2,), r"shape \(2,\), but got a two-dimensional array of shape \(2, 1"),
        (np.ones((1, 2)).view(np.matrix), (2,), r"shape \(1, 2\)"),
        (pd.DataFrame([[5, 6]]), (2,), "another kind of object"),
        ([[1, 2], [3]], (2, 2), "shape"),
        ({0, 1}, (2,), "a set"),
        ({0: 5, 1: 6}, (2,), "a dict"),
        (b"\0\1", (2,), "another kind of object"),
        (count(), (2,), "another kind of object"),
    ],
)
def test_other_values_fail_with_the_reason(value, shape, complaint):
    with pytest.raises(Wrong, match=complaint):
        array(value, shape)


@pytest.mark.parametrize("value", [None, 1.5, "ab", (1, 2, 3), {"w": 1, "b": 2}])
def test_parts_are_named_when_they_are_missing(value):
    with pytest.raises(Wrong, match=r"2 things, \(w, b\)"):
        parts(value, "w", "b")


@pytest.mark.parametrize("answer", ["B", "b)", " (b). ", ["b"], {"B"}, np.array("b")], ids=repr)
def test_one_letter_reads_alike_in_any_dress(answer):
    check_choice(answer, "b")
    with pytest.raises(Wrong, match=r"not b\."):
        check_choice(answer, "c")


@pytest.mark.parametrize(
    "answer",
    ["a, c", "CA", "a) and c)", "a & c", ["a", "c"], ("C", "a"), np.array(["a", "c"])],
    ids=repr,
)
def test_several_letters_must_be_exactly_the_right_ones(answer):
    check_choice(answer, ["a", "c"])
    for right in ("a", "a, b, c"):
        with pytest.raises(Wrong, match="not a, c"):
            check_choice(answer, right)


@pytest.mark.parametrize(
    "answer", [None, ..., "", [], 2, "2", ["b", None], "not b", {"b": False}, EqualToEverything()]
)
def test_what_is_no_choice_is_told_how_to_answer(answer):
    with pytest.raises(Wrong, match="just the letters"):
        check_choice(answer, "b")
    with pytest.raises(ValueError, match="must be letters"):
        check_choice("b", answer)


@pytest.mark.parametrize(
    ("answer", "right"),
    [(Fraction(1, 3), 1 / 3), (0.1 + 0.2 - 0.3, 0), (1e12 + 1, 1e12), (inf, inf), ((1, 2), [1, 2])],
)
def test_close_values_pass(answer, right):
    check_close(answer, right)


@pytest.mark.parametrize(
    ("answer", "right", "complaint", "wanted"),
    [
        (0.333, 1 / 3, "did you round", "0.333333333333"),
        (1e-8, 0, r"not 1e-08\.$", "0"),
        (1e300, inf, "not 1e", "inf"),
        (
            [[1, 2], [0, 4]],
            [[1, 2], [3, 4]],
            r"1 of 4 places, first at \[1, 0\]",
            "[[1, 2],\n [3, 4]]",
        ),
        (1, [1, 1], "shape", ""),
        (nan, 1, "NaN", ""),
    ],
)
def test_other_values_fail(answer, right, complaint, wanted):
    with pytest.raises(Wrong, match=complaint) as caught:
        check_close(answer, right)
    assert caught.value.wanted == wanted


def test_the_tolerance_can_be_widened():
    check_close(0.333, 1 / 3, tolerance=1e-3)


@pytest.mark.parametrize("right", [0, 1, -1e12, inf, -inf, nan])
@pytest.mark.parametrize("answer", [0, 1e-9, 2e-9, 1 + 1.9e-9, 1 + 2.1e-9, 1.02, 1 - 1e12, inf])
def test_a_number_is_judged_as_an_array_of_one_is(answer, right):
    def verdict(answer, right):
        try:
            check_close(answer, right)
        except Wrong as wrong:
            return "did you round" in str(wrong), wrong.wanted.strip("[]")
        return "passes"

    assert verdict(answer, right) == verdict([answer], [right])
