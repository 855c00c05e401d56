"""Python data as bytes. Decoding is safe whoever wrote them: it can only build plain data.

A value is a flat run of MessagePack scalars, in which a tag is followed by its parts. Being flat,
it lets us count items and depth as they arrive, before memory is spent on them.
"""

import math
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain, islice
from numbers import Integral, Rational, Real
from operator import attrgetter, index, itemgetter
from typing import Any

import msgpack
import numpy as np

from grader.sandbox.wire import containers, frames
from grader.sandbox.wire.containers import has_methods, own_modules

MAX_BYTES = 64 * 2**20
MAX_ITEMS = 2_000_000
MAX_DEPTH = 100
MAX_COLLISIONS = 1000
MAX_INTEGER_BITS = 2**17
# A unit of time with a count of 0 makes numpy divide by zero.
PLAIN_DTYPE = re.compile(r"[<>|][biufcSUmM]\d{1,6}(\[(?!0)\w{1,8}\])?")
_STATE = "bit_generator", "state", "has_uint32", "uinteger"
TOO_LARGE = (
    f"the value is too large: at most {MAX_ITEMS:,} items, {MAX_DEPTH} levels of nesting and "
    f"{MAX_BYTES >> 20} MB can be checked"
)


@dataclass(frozen=True)
class Reference:
    """Stands for an object that is not data, and stays where it is."""

    in_sandbox: bool
    key: int | str
    type_name: str


Lend = Callable[[Any], Reference]
Borrow = Callable[[Reference], Any]


@dataclass(frozen=True, slots=True)
class Form:
    """How one kind of value crosses."""

    #: Its parts, or None if this one is not data after all.
    apart: Callable[[Any], Any]
    together: Callable[..., Any]
    #: The types of the first parts. Another could be small to send and huge to use, like a range.
    types: tuple[type, ...] = ()


def _at_most(size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(TOO_LARGE)


def _digits(number: int) -> tuple[bytes]:
    if number.bit_length() > MAX_INTEGER_BITS:
        raise ValueError(f"the number is too large: at most {MAX_INTEGER_BITS:,} bits")
    return (number.to_bytes(number.bit_length() // 8 + 1, signed=True),)


def _integer(digits: bytes) -> int:
    _at_most(len(digits), MAX_INTEGER_BITS // 8 + 1)
    return int.from_bytes(digits, signed=True)


def _decimal(text: str) -> Decimal:
    _at_most(len(text), 10_000)
    _at_most(abs((number := Decimal(text)).adjusted()), 10_000)
    return number


def _bounded(numbers: range) -> range:
    _at_most(len(numbers), MAX_BYTES)
    return numbers


def _keys(keys: tuple[Any, ...]) -> tuple[Any, ...]:
    """Keys that were crafted to share a hash would take quadratic time to insert."""
    if len(keys) > MAX_COLLISIONS:
        _at_most(max(Counter(map(hash, keys)).values()), MAX_COLLISIONS)
    return keys


def _pairs(mapping: dict[Any, Any]) -> list[Any]:
    return [*chain.from_iterable(mapping.items())]


def _dict(*parts: Any) -> dict[Any, Any]:
    return dict(zip(_keys(parts[::2]), parts[1::2], strict=True))


def _array_parts(value: Any) -> tuple[Any, ...] | None:
    array = np.asarray(value)
    if array.dtype.kind == "V":
        return None
    if hasattr(value, "mask") and np.ma.is_masked(value):  # what lies under a mask is no answer
        blank = np.array(np.nan if array.dtype.kind in "iufcb" else None)
        array = np.where(value.mask, blank, array)
    _at_most(array.nbytes, MAX_BYTES)
    content = array.ravel().tolist() if array.dtype.kind in "OT" else array.tobytes()
    return array.dtype.str, content, *array.shape


def _array(dtype: str, content: bytes | list[Any], *shape: int) -> np.ndarray:
    # An empty array can claim 10**18 rows, and whoever loops over them would never finish.
    _at_most(abs(math.prod(filter(None, map(index, shape[:65])))), MAX_BYTES)
    if type(content) is list:
        return np.fromiter(content, object, len(content)).reshape(shape)
    if type(content) is not bytes or not PLAIN_DTYPE.fullmatch(dtype):
        raise ValueError("not a plain array")
    flat = np.frombuffer(content, dtype)
    if dtype[1] == "U" and (flat.view(f"{dtype[0]}u4") > sys.maxunicode).any():
        raise ValueError("not text")
    return (flat.view(np.uint8) != 0 if dtype[1] == "b" else flat.copy()).reshape(shape)


def _generator_parts(generator: np.random.Generator) -> tuple[Any, ...] | None:
    if "PCG64" not in type(generator.bit_generator).__name__:
        return None
    name, core, *spare = itemgetter(*_STATE)(generator.bit_generator.state)
    return name, core["state"], core["inc"], *spare


def _generator(name: str, state: int, increment: int, *spare: int) -> np.random.Generator:
    bits = {"PCG64": np.random.PCG64, "PCG64DXSM": np.random.PCG64DXSM}[name](0)
    fields: Any = zip(_STATE, (name, {"state": state, "inc": increment}, *spare), strict=True)
    bits.state = dict(fields)
    return np.random.Generator(bits)


def _iso(day: date) -> tuple[str]:
    return (day.isoformat(),)


_ends = attrgetter("start", "stop", "step")
#: By type. The first that a value is an instance of counts.
_FORMS: dict[Any, Form] = {
    tuple: Form(tuple, lambda *items: items),
    list | deque | KeysView | ValuesView | ItemsView: Form(list, lambda *items: [*items]),
    dict: Form(_pairs, _dict),
    set: Form(tuple, lambda *items: set(_keys(items))),
    frozenset: Form(tuple, lambda *items: frozenset(_keys(items))),
    np.ndarray: Form(_array_parts, _array, (str,)),
    int: Form(_digits, _integer, (bytes,)),
    complex | np.complexfloating: Form(attrgetter("real", "imag"), complex, (float, float)),
    Fraction: Form(lambda q: (int(q.numerator), int(q.denominator)), Fraction, (int, int)),
    Decimal: Form(lambda number: (str(number),), _decimal, (str,)),
    range: Form(lambda r: _ends(_bounded(r)), lambda *ends: _bounded(range(*ends)), (int,) * 3),
    slice: Form(_ends, slice),
    np.random.Generator: Form(_generator_parts, _generator, (str, *(int,) * 4)),
    datetime: Form(_iso, datetime.fromisoformat),
    date: Form(_iso, date.fromisoformat),
    timedelta: Form(attrgetter("days", "seconds", "microseconds"), timedelta, (int,) * 3),
    object: Form(frames.take_apart, frames.put_together),
}
#: The types that only an exact copy keeps.
_EXACT_FORMS: dict[type, Form] = {
    Counter: Form(_pairs, lambda *parts: Counter(_dict(*parts))),
    OrderedDict: Form(_pairs, lambda *parts: OrderedDict(_dict(*parts))),
    defaultdict: Form(_pairs, lambda *parts: defaultdict(None, _dict(*parts))),
    deque: Form(list, lambda *items: deque(items)),
}
_NUMPY_SCALAR = Form(_array_parts, lambda dtype, content: _array(dtype, content)[()], (str, bytes))
_RECORD = Form(containers.record_parts, containers.record, (tuple,))
_COPY = Form(containers.copy_parts, containers.copy)
_STAYS = Form(lambda _: None, object)
_REFERENCE = Form(attrgetter("in_sandbox", "key", "type_name"), Reference)
_BY_TAG = dict(
    enumerate([_REFERENCE, _RECORD, _COPY, _NUMPY_SCALAR, *_FORMS.values(), *_EXACT_FORMS.values()])
)
_TAGS = {id(form): msgpack.ExtType(tag, b"") for tag, form in _BY_TAG.items()}

_SCALARS = frozenset({type(None), bool, float, str, bytes})
#: A scalar crosses without its subclass, and so without its own idea of `==`.
_PLAIN: dict[Any, Callable[[Any], Any]] = {
    np.bool_: bool,
    int | np.integer: int,
    float | np.floating: float,
    str: str.__str__,
    bytes | bytearray: bytes,
}


@lru_cache(maxsize=1024)
def _form(kind: type, exact: bool) -> Form | Callable[[Any], Any]:
    """The form in which a type crosses, or else what makes a plain scalar of it."""
    if exact and kind in _EXACT_FORMS:
        return _EXACT_FORMS[kind]
    if exact and issubclass(kind, np.generic) and not issubclass(kind, np.flexible):
        return _NUMPY_SCALAR
    if issubclass(kind, np.datetime64 | np.timedelta64):  # whose unit a plain number would lose
        return _NUMPY_SCALAR
    if kind.__name__ == "NaTType":  # pandas' missing time, which only claims to be a datetime
        return lambda _: np.datetime64("NaT", "ns")
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return _RECORD
    if has_methods(kind, "__call__"):
        return _STAYS  # a decorator, say, that keeps its state in a container
    if containers.has_original(kind):
        return _COPY
    ways: Any = _FORMS if kind is int else _PLAIN | _FORMS
    base = next(base for base in ways if issubclass(kind, base))
    if base is object and not exact and kind.__module__ not in own_modules:  # as from sympy
        ways = {Integral: int, Rational: Fraction, Real: float, object: _FORMS[object]}
        base = next(base for base in ways if issubclass(kind, base))
    return ways[base]  # type: ignore[no-any-return]


def is_students(value: Any) -> bool:
    """Whether the student defined its class. A named tuple is data all the same."""
    return type(value).__module__ in own_modules and not hasattr(value, "_fields")


def encode(value: Any, lend: Lend | None = None, exact: bool = False) -> bytes:
    """`lend` gives a reference for each object that is not data. `exact` keeps more types."""
    tokens: list[Any] = []
    _add(tokens, (value,), 0, lend, exact and lend is not None)
    data: bytes = msgpack.packb(tokens, unicode_errors="replace")
    if len(data) > MAX_BYTES or len(tokens) > MAX_ITEMS:
        raise ValueError(TOO_LARGE)
    return data


def _add(tokens: list[Any], values: Any, depth: int, lend: Lend | None, exact: bool) -> None:
    if depth > MAX_DEPTH or len(tokens) + len(values) > MAX_ITEMS:
        raise ValueError(TOO_LARGE)
    for value in values:
        kind: type = type(value)
        if kind in _SCALARS or (kind is int and -(2**63) <= value < 2**63):
            tokens.append(value)
            continue
        form = None if exact and is_students(value) else _form(kind, exact)
        if callable(form):
            _add(tokens, (form(value),), depth, lend, exact)
            continue
        if form is None or (parts := form.apart(value)) is None:
            if lend is None:
                raise TypeError(f"a {kind.__name__} is not data")
            form, parts = _REFERENCE, _REFERENCE.apart(lend(value))
        tokens += _TAGS[id(form)], len(parts)
        _add(tokens, parts, depth + 1, lend, exact)


def decode(data: bytes, borrow: Borrow | None = None) -> Any:
    """`borrow` gives an object for each reference. Raises ValueError for anything malformed."""
    try:
        unpacker = msgpack.Unpacker(
            ext_hook=_BY_TAG.get,
            timestamp=1,
            max_array_len=0,
            max_map_len=0,
            max_buffer_size=MAX_BYTES,
            read_size=len(data) or 1,
        )
        unpacker.feed(data)
        unpacker.read_array_header()
        return _take(islice(unpacker, MAX_ITEMS), 1, 0, borrow)[0]
    except Exception as error:
        raise ValueError("not a valid message") from error


def _take(tokens: Iterator[Any], count: int, depth: int, borrow: Any) -> list[Any]:
    if depth > MAX_DEPTH:
        raise ValueError(TOO_LARGE)
    values = []
    for _ in range(count):
        if type(value := next(tokens)) is Form:
            form, parts = value, _take(tokens, next(tokens), depth + 1, borrow)
            if form.types and tuple(map(type, parts[: len(form.types)])) != form.types:
                raise ValueError("not the parts of its kind")
            value = borrow(Reference(*parts)) if form is _REFERENCE else form.together(*parts)
        values.append(value)
    return values
