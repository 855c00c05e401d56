import collections
import contextlib
from decimal import Decimal
from fractions import Fraction

import msgpack
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.sandbox.codec import MAX_ITEMS, Tag, decode, encode

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
keys = st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.fractions()
scalars = keys | st.floats() | st.complex_numbers() | st.decimals() | st.integers(2**62, 2**200)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=12,
)


def tagged(tag, *parts):
    return [msgpack.ExtType(tag.value, b""), len(parts), *parts]


@seeded
@given(values)
def test_data_crosses_unchanged(value):
    assert repr(decode(encode(value))) == repr(value)


@seeded
@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_an_array_crosses_as_a_writable_copy(array):
    copy = decode(encode(array.T))
    assert (copy.dtype, copy.shape, copy.tobytes()) == (
        array.dtype,
        array.T.shape,
        array.T.tobytes(),
    )
    assert copy.flags.writeable


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (np.True_, True),
        (np.float32(0.5), 0.5),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.str_("a"), "a"),
        (collections.Counter("aa"), {"a": 2}),
        ({1: 2}.keys(), [1]),
        ({1, 2}, {1, 2}),
        (range(3), range(3)),
        (np.array([Fraction(1, 2), Decimal(1)]), np.array([Fraction(1, 2), Decimal(1)])),
    ],
)
def test_only_the_value_crosses(value, plain):
    assert repr(decode(encode(value))) == repr(plain)


@seeded
@given(values, st.data())
def test_damaged_bytes_give_data_or_a_value_error(value, data):
    message = bytearray(encode((value, np.arange(3))))
    for _ in range(3):
        message[data.draw(st.integers(0, len(message) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(ValueError):
        encode(decode(bytes(message)))  # would raise TypeError for anything but data


@pytest.mark.parametrize(
    "tokens",
    [
        [*tagged(Tag.LIST)[:1], 1] * 200 + [0],
        [*tagged(Tag.LIST)[:1], MAX_ITEMS + 1] + [0] * (MAX_ITEMS + 1),
        [*tagged(Tag.ARRAY)[:1], 3, "|O", *tagged(Tag.TUPLE, 1), bytes(8)],
        [*tagged(Tag.ARRAY)[:1], 3, "<f8", *tagged(Tag.TUPLE, 10**15, 0), b""],
        tagged(Tag.INTEGER, b"\x01" * 10**6),
        tagged(Tag.FRACTION, "1e999999999", None),
        tagged(Tag.RANGE, 0, 10**18, 1),
        [[[1]]],
        tagged(Tag.DECIMAL, "1e999999"),
    ],
    ids=[
        "deep",
        "long",
        "pointers",
        "empty rows",
        "digits",
        "exponent",
        "range",
        "nested",
        "decimal",
    ],
)
def test_a_message_past_the_limits_is_refused(tokens):
    with pytest.raises(ValueError):
        decode(msgpack.packb(tokens))


def test_keys_that_share_a_hash_are_refused():
    with pytest.raises(ValueError):
        decode(encode({n * (2**61 - 1) for n in range(2000)}))


TABLE = pd.DataFrame(
    {
        "number": [1.5, None, 3],
        "text": ["a", None, "a"],
        "kind": pd.Categorical(["x", "y", "x"]),
        "count": pd.array([1, None, 3], "Int64"),
        "day": pd.date_range("2020-01-01", periods=3),
        "moment": pd.date_range("2020-01-01", periods=3, tz="Europe/Berlin"),
        "mixed": [1, "a", (2, 3)],
    }
)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE[:0],
        TABLE[[]],
        TABLE.set_index("text"),
        TABLE[["number", "number"]],
        TABLE.groupby(["day", "text"])[["number"]].agg(["min", "max"]),
    ],
)
def test_a_pandas_table_crosses(table):
    loose = {"check_categorical": len(table) > 0}
    pd.testing.assert_frame_equal(decode(encode(table)), table, **loose)
    for _, column in table.items():
        pd.testing.assert_series_equal(decode(encode(column)), column, **loose)
