"""How a test says that a check failed."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

#: A function that draws an SVG document. Few failures are illustrated, so drawing is put off.
Picture = Callable[[], str]


class Wrong(AssertionError):
    """A failed check: what the student is told and, if it helps, what was wanted instead.

    `picture` is a matplotlib Figure or SVG text, or better a function that makes either.
    """

    def __init__(self, message: str, wanted: str = "", picture: Any = None) -> None:
        super().__init__(message)
        self.wanted = wanted
        self.picture: Picture | None = None if picture is None else partial(_svg, picture)


class TooSlow(Wrong):
    """A verdict on many calls together, so the report shows none of them."""


def split_message(error: Exception) -> list[str]:
    """The author's own words, then pytest's quotation of the assert if it has added one."""
    return re.split(r"(?:^|\n)assert ", str(error), maxsplit=1)


def wording(message: str) -> str:
    """What a message says, numbers aside. Each word counts once, as lists differ in length."""
    text = re.sub(r"\d[\d.]*(e[-+]?\d+)?|\b(inf|nan)\b", " ", message)
    return " ".join(dict.fromkeys(re.findall(r"\w+|[<=>≤≥]", text)))


def _svg(picture: Any) -> str:
    drawing = picture() if callable(picture) else picture
    if isinstance(drawing, str):
        return drawing
    file = io.StringIO()
    drawing.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    return file.getvalue()
