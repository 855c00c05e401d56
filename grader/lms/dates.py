"""A column of dates and times, in English or German, as instants."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser

_NUMERIC = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"(?<![\d.:+-])\d{4}([/.-]?)\d\d?\1\d")
_AS_ISO = "Write it like 2027-02-01 23:59."


def _with(english: Iterable[tuple[str, ...]], german: str) -> list[Any]:
    return [(*a, *b.split("/")) for a, b in zip(english, german.split(), strict=True)]


class _Words(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "um", "Uhr"]  # noqa: RUF012
    WEEKDAYS = _with(
        parser.parserinfo.WEEKDAYS,
        "Montag/Mo Dienstag/Di Mittwoch/Mi Donnerstag/Do Freitag/Fr Samstag/Sa Sonntag/So",
    )
    MONTHS = _with(
        parser.parserinfo.MONTHS,
        "Januar/Jänner Februar März/Mär/Mrz April Mai Juni Juli August September Oktober/Okt "
        "November Dezember/Dez",
    )


_PARSER = parser.parser(_Words())


def day_first(column: Iterable[str]) -> set[bool]:
    """The orders of day and month that the column proves: 13/02/2027 has the day first."""
    found = filter(None, map(_NUMERIC.search, column))
    return {int(date[1]) > 12 for date in found if max(int(date[1]), int(date[3])) > 12}


def read_instant(text: str, zone: ZoneInfo, orders: Collection[bool]) -> datetime:
    """The instant in UTC. A ValueError holds the rest of a sentence about the text."""
    text = unicodedata.normalize("NFKC", text)
    if not re.search(r"\d:\d\d|\d ?[ap]\.?m", text, re.I):
        raise ValueError(f"is not a date with a time of day. {_AS_ISO}")
    text = _NUMERIC.sub(lambda date: _iso(date, orders), text)
    text = re.sub(r"(GMT|UTC) ?(?=[+-])", "", text)  # dateutil would reverse the sign
    names = []

    def stated(name: str | None, offset: int | None) -> tzinfo | None:
        names.append(name)
        return None if offset is None else timezone(timedelta(seconds=offset))

    try:
        # dateutil takes what is missing from the default, and guesses the order of day and month.
        # So a second reading, with another default and the other order, exposes any doubt.
        time, again = (
            _PARSER.parse(text[:200], datetime(2000 + n, n, n), dayfirst=swap, tzinfos=stated)
            for n, swap in ((1, False), (3, not _YEAR_FIRST.search(text)))
        )
        if time != again or str(time.year) not in text or not 1970 < time.year < 3000:
            raise ValueError
    except (ValueError, ArithmeticError):
        raise ValueError(f"is not a full date in English or German. {_AS_ISO}") from None
    if time.tzinfo:
        return time.astimezone(UTC)
    for fold in (0, 1):
        local = time.replace(tzinfo=zone, fold=fold)
        exists = local.astimezone(UTC).astimezone(zone).replace(tzinfo=None) == time
        if exists and names[0] in (None, local.tzname()):
            return local.astimezone(UTC)
    raise ValueError(f"is not a time in {zone}. Give its offset, like 2027-02-01 23:59 +01:00.")


def _iso(date: re.Match[str], orders: Collection[bool]) -> str:
    first, mark, second, year = date.groups()
    orders = day_first([date[0]]) or orders
    if mark == "." and not orders:
        orders = {True}
    if (len(orders) != 1 and int(first) != int(second)) or (mark == "-" and len(year) == 2):
        raise ValueError(f"leaves open which is the day and which the month. {_AS_ISO}")
    day, month = (first, second) if True in orders else (second, first)
    if int(month) > 12:
        raise ValueError(f"has no such month. {_AS_ISO}")
    return f"{('20' + year)[-4:]}-{int(month):02}-{int(day):02}"
