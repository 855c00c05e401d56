"""Code as hashes of its runs of tokens, blind to names, comments, strings and layout.

One pattern reads it: a parser would stop at a syntax error, and a full lexer is much slower.
"""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from grader.submission import Cell

#: Tokens in a gram, the shortest run that can match.
GRAM = 12

Hashes = NDArray[np.int64]

_TOKEN = re.compile(
    r"""
      (?P<skipped> \#.* | ^[ \t]*+ (?: %%?[a-z] | !(?!=) | import\b | from\ [\w.]++\ import\b ) .*
        | [rRbBfFuU]{0,2} (?: (?P<quote> '{3} | "{3} ) (?: \\?+[\s\S] )*? (?: (?P=quote) | \\?\Z )
                            | ' (?: [^'\\\n] | \\[\s\S] )*+ '? | " (?: [^"\\\n] | \\[\s\S] )*+ "? ) )
    | (?P<number> \.?\d (?: [eE][-+] | [\w.] )*+ )
    | (?P<attribute> (?<!self\.) (?<=\.) \w++ )
    | (?P<called> \w++ (?= [ \t]*+ \( ) )
    | (?P<name> \w++ )
    | [^\s(),;\\]  # a formatter adds and removes these
    """,
    re.VERBOSE | re.MULTILINE,
)
_KEYWORDS = frozenset(keyword.kwlist)
_FIXED = {"name": _KEYWORDS, "called": _KEYWORDS | set(vars(builtins))}
_BASE = np.int64(0x2545F4914F6CDD1D)


@dataclass(frozen=True)
class Block:
    """A cell's code from one `def` to the next. No gram leaves it, so blocks may be reordered."""

    cell: int
    #: Where each token starts in the cell's source.
    offsets: list[int]
    #: The hash of the gram that starts at each token.
    grams: Hashes


def blocks(cells: Sequence[Cell]) -> list[Block]:
    found = [
        (number, *zip(*tokens, strict=True))
        for number, cell in enumerate(cells)
        if cell.kind == "code"
        for tokens in _split(cell.source)
        if len(tokens) >= GRAM
    ]
    grams = _hash([code for b in found for code in b[2]], [back for b in found for back in b[3]])
    starts = np.cumsum([0, *(len(block[1]) for block in found)])
    return [
        Block(cell, list(offsets), grams[start : start + len(offsets) - GRAM + 1])
        for (cell, offsets, _, _), start in zip(found, starts, strict=False)
    ]


def joined(parts: Sequence[Hashes]) -> Hashes:
    return np.concatenate([np.empty(0, np.int64), *parts])


def _split(source: str) -> Iterator[list[tuple[int, int, int]]]:
    """Each block's tokens: the offset, a code, and for a name how far back it was last used."""
    tokens: list[tuple[int, int, int]] = []
    last_use: dict[str, int] = {}
    for match in _TOKEN.finditer(source.replace("\r", "\n")):
        kind, text = match.lastgroup, match[0]
        if kind == "skipped":
            continue
        if text in ("def", "class"):
            yield tokens
            tokens, last_use = [], {}
        here = len(tokens)
        if kind in _FIXED and text not in _FIXED[kind]:
            tokens.append((match.start(), 0, here - last_use.get(text, here)))
            last_use[text] = here
        else:
            tokens.append((match.start(), crc32(ascii(_plain(kind, text)).encode()), 0))
    yield tokens


def _plain(kind: str | None, text: str) -> str | float:
    """A number's value, so that .5 is 0.50."""
    try:
        return float(text) if kind == "number" else text
    except ValueError:
        return text.lower()


def _hash(codes: list[int], backs: list[int]) -> Hashes:
    """A name counts only by its last use within the gram: `a + a` is `b + b`, but not `a + b`."""
    code, back = np.array(codes, np.int64), np.array(backs, np.int64)
    count = max(0, len(code) - GRAM + 1)
    grams = np.zeros(count, np.int64)
    for step in range(GRAM):
        tokens = slice(step, step + count)
        grams = (grams + code[tokens] + back[tokens] * (back[tokens] <= step) + 1) * _BASE
    return grams
