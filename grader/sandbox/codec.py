"""Python data as bytes. Decoding is safe whoever wrote them: it can only build plain data.

A value is a flat run of MessagePack scalars, in which a tag is followed by its parts. Being flat,
it lets us count items and depth as they arrive, before memory is spent on them.
"""

import math
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, ItemsView, KeysView, ValuesView
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice
from operator import index
from typing import Any

import msgpack
import numpy as np

from grader.sandbox import frames

MAX_BYTES = 64 * 2**20
MAX_ITEMS = 2_000_000
MAX_DEPTH = 100
MAX_COLLISIONS = 1000
MAX_INTEGER_BITS = 2**17
PLAIN_DTYPE = re.compile(r"[<>|][biufcSUmM]\d{1,6}(\[\w{1,8}\])?")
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


class Record(tuple[Any, ...]):
    """A named tuple that has crossed."""

    _fields: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"the tuple has no field {name!r}")
        return self[self._fields.index(name)]


Lend = Callable[[Any], Reference]
Borrow = Callable[[Reference], Any]


def _integer(digits: bytes) -> int:
    if len(digits) > MAX_INTEGER_BITS // 8 + 1:
        raise ValueError(TOO_LARGE)
    return int.from_bytes(digits, signed=True)


def _decimal(text: str) -> Decimal:
    if len(text) > 10_000 or abs((number := Decimal(text)).adjusted()) > 10_000:
        raise ValueError(TOO_LARGE)
    return number


def _keys(keys: list[Any]) -> list[Any]:
    """Keys that were crafted to share a hash would take quadratic time to insert."""
    if len(keys) > MAX_COLLISIONS and max(Counter(map(hash, keys)).values()) > MAX_COLLISIONS:
        raise ValueError(TOO_LARGE)
    return keys


def _array(dtype: str, shape: tuple[int, ...], content: bytes | list[Any]) -> np.ndarray:
    # An empty array can claim 10**18 rows, and whoever loops over them would never finish.
    if math.prod(max(int(length), 1) for length in shape[:65]) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    if isinstance(content, list):
        return np.fromiter(content, object, len(content)).reshape(shape)
    if not PLAIN_DTYPE.fullmatch(dtype):
        raise ValueError("not a plain dtype")
    flat = np.frombuffer(content, dtype)
    return (flat.view(np.uint8) != 0 if flat.dtype == bool else flat.copy()).reshape(shape)


def _record(fields: tuple[str, ...], *values: Any) -> Record:
    record = Record(values)
    record._fields = tuple(fields[: len(values)])
    return record


def _generator(name: str, state: dict[str, Any]) -> np.random.Generator:
    known = np.random.PCG64, np.random.PCG64DXSM
    bits = {kind.__name__: kind for kind in known}[name](0)
    bits.state = state  # type: ignore[assignment]
    return np.random.Generator(bits)


Tag = Enum(
    "Tag",
    "LIST TUPLE SET FROZENSET DICT RECORD INTEGER COMPLEX FRACTION DECIMAL RANGE SLICE ARRAY "
    "GENERATOR DATE DATETIME TIMEDELTA TABLE REFERENCE KIND",
)
_MARKS = {tag: msgpack.ExtType(tag.value, b"") for tag in Tag}
_BUILDERS: dict[Tag, Callable[[list[Any]], Any]] = {
    Tag.LIST: lambda parts: parts,
    Tag.TUPLE: tuple,
    Tag.SET: lambda parts: set(_keys(parts)),
    Tag.FROZENSET: lambda parts: frozenset(_keys(parts)),
    Tag.DICT: lambda parts: dict(zip(_keys(parts[::2]), parts[1::2], strict=True)),
    Tag.RECORD: lambda parts: _record(*parts),
    Tag.INTEGER: lambda parts: _integer(*parts),
    Tag.COMPLEX: lambda parts: complex(*map(float, parts)),
    Tag.FRACTION: lambda parts: Fraction(index(parts[0]), index(parts[1])),
    Tag.DECIMAL: lambda parts: _decimal(*parts),
    Tag.RANGE: lambda parts: _bounded(range(*parts)),
    Tag.SLICE: lambda parts: slice(*parts),
    Tag.ARRAY: lambda parts: _array(*parts),
    Tag.DATE: lambda parts: date.fromisoformat(*parts),
    Tag.DATETIME: lambda parts: datetime.fromisoformat(*parts),
    Tag.TIMEDELTA: lambda parts: timedelta(*parts),
    Tag.TABLE: lambda parts: frames.put_together(*parts),
    Tag.GENERATOR: lambda parts: _generator(*parts),
    Tag.KIND: lambda parts: _KINDS[parts[0]](parts[1]),
}
#: The types that only an exact copy keeps, and how each is made from its plain value.
_KINDS: dict[str, Callable[[Any], Any]] = {
    "scalar": lambda array: array[()],
    "Counter": lambda pairs: Counter(pairs.copy()),
    "OrderedDict": lambda pairs: OrderedDict(pairs.items()),
    "defaultdict": lambda pairs: defaultdict(None, pairs.items()),
    "deque": lambda items: deque(items.copy()),
}


def is_students(value: Any) -> bool:
    """Whether a notebook defined its class. A named tuple is data all the same."""
    return type(value).__module__ == "__main__" and not hasattr(value, "_fields")


def _exactly(value: Any, lend: Lend) -> tuple[Tag, Any] | None:
    """The parts of a value that would lose its type."""
    if is_students(value):
        reference = lend(value)
        return Tag.REFERENCE, (reference.in_sandbox, reference.key, reference.type_name)
    if isinstance(value, np.generic) and not isinstance(value, np.void | np.flexible):
        return Tag.KIND, ("scalar", np.asarray(value))
    if type(value) in (Counter, OrderedDict, defaultdict, deque):
        return Tag.KIND, (type(value).__name__, (list if type(value) is deque else dict)(value))
    return None


def _bounded(numbers: range) -> range:
    if len(numbers) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    return numbers


def _take_apart(value: Any, lend: Lend | None) -> tuple[Tag, Any]:
    match value:
        case tuple() if hasattr(value, "_fields"):
            return Tag.RECORD, (tuple(value._fields), *value)
        case tuple():
            return Tag.TUPLE, value
        case list():
            return Tag.LIST, value
        case np.ndarray() if value.dtype.kind != "V":
            array = np.asarray(value)
            if array.nbytes > MAX_BYTES:
                raise ValueError(TOO_LARGE)
            plain = array.dtype.kind not in "OT"
            content = array.tobytes() if plain else array.ravel().tolist()
            return Tag.ARRAY, (array.dtype.str, array.shape, content)
        case dict():
            return Tag.DICT, [part for pair in value.items() for part in pair]
        case set():
            return Tag.SET, value
        case frozenset():
            return Tag.FROZENSET, value
        case deque() | KeysView() | ValuesView() | ItemsView():
            return Tag.LIST, list(value)
        case int():
            if value.bit_length() > MAX_INTEGER_BITS:
                raise ValueError(f"the number is too large: at most {MAX_INTEGER_BITS:,} bits")
            return Tag.INTEGER, (value.to_bytes(value.bit_length() // 8 + 1, signed=True),)
        case complex() | np.complexfloating():
            return Tag.COMPLEX, (value.real, value.imag)
        case Fraction():
            return Tag.FRACTION, (value.numerator, value.denominator)
        case Decimal():
            return Tag.DECIMAL, (str(value),)
        case range():
            return Tag.RANGE, (_bounded(value).start, value.stop, value.step)
        case slice():
            return Tag.SLICE, (value.start, value.stop, value.step)
        case np.random.Generator() if "PCG64" in (name := type(value.bit_generator).__name__):
            return Tag.GENERATOR, (name, value.bit_generator.state)
        case date():
            return Tag.DATETIME if isinstance(value, datetime) else Tag.DATE, (value.isoformat(),)
        case timedelta():
            return Tag.TIMEDELTA, (value.days, value.seconds, value.microseconds)
        case _ if frames.is_table(value):
            return Tag.TABLE, frames.take_apart(value)
    if lend is None:
        raise TypeError(f"a {type(value).__name__} is not data")
    reference = lend(value)
    return Tag.REFERENCE, (reference.in_sandbox, reference.key, reference.type_name)


def _plain(value: Any) -> Any:
    """A scalar without its subclass, and so without its own idea of `==`."""
    match value:
        case np.bool_():
            return bool(value)
        case int() | np.integer():
            return int(value)
        case float() | np.floating():
            return float(value)
        case str():
            return str.__str__(value)
        case bytes() | bytearray():
            return bytes(value)
    return value


_SCALARS = frozenset({type(None), bool, float, str, bytes})
_CONTAINERS = frozenset({tuple, list, np.ndarray, dict})


def encode(value: Any, lend: Lend | None = None, exact: bool = False) -> bytes:
    """`lend` gives a reference for each object that is not data. `exact` keeps more types."""
    tokens: list[Any] = []

    def add(values: Any, depth: int) -> None:
        if depth > MAX_DEPTH or len(tokens) + len(values) > MAX_ITEMS:
            raise ValueError(TOO_LARGE)
        for value in values:
            kind = type(value)
            if kind not in _SCALARS and kind is not int and kind not in _CONTAINERS:
                if exact and lend and (typed := _exactly(value, lend)):
                    tokens.extend((_MARKS[typed[0]], len(typed[1])))
                    add(typed[1], depth + 1)
                    continue
                kind = type(value := _plain(value))
            if kind in _SCALARS or (kind is int and -(2**63) <= value < 2**63):
                tokens.append(value)
            else:
                tag, parts = _take_apart(value, lend)
                tokens.extend((_MARKS[tag], len(parts)))
                add(parts, depth + 1)

    add((value,), 0)
    data: bytes = msgpack.packb(tokens, unicode_errors="replace")
    if len(data) > MAX_BYTES or len(tokens) > MAX_ITEMS:
        raise ValueError(TOO_LARGE)
    return data


def decode(data: bytes, borrow: Borrow | None = None) -> Any:
    """`borrow` gives an object for each reference. Raises ValueError for anything malformed."""

    def take(count: int, depth: int) -> list[Any]:
        if depth > MAX_DEPTH:
            raise ValueError(TOO_LARGE)
        values = []
        for _ in range(count):
            value = next(tokens)
            if type(value) is Tag:
                parts = take(next(tokens), depth + 1)
                if value is Tag.REFERENCE and borrow:
                    value = borrow(Reference(*parts))
                else:
                    value = _BUILDERS[value](parts)
            values.append(value)
        return values

    try:
        unpacker = msgpack.Unpacker(
            ext_hook=lambda code, _: Tag(code),
            timestamp=1,
            max_array_len=0,
            max_map_len=0,
            max_buffer_size=MAX_BYTES,
            read_size=len(data) or 1,
        )
        unpacker.feed(data)
        unpacker.read_array_header()
        tokens = islice(unpacker, MAX_ITEMS)
        return take(1, 0)[0]
    except Exception as error:
        raise ValueError("not a valid message") from error
