"""The rules in course.toml, and the arithmetic of deadlines."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from grader.assignment.settings import ANY_NAME, SettingsFile
from grader.errors import UserError, did_you_mean

SCHEMA: dict[str, Any] = {
    "title": str,
    "url": str,
    "time_zone": str,
    "team_size": int,
    "late_days": int,
    "late_days_per_set": int,
    "bonus": float,
    "bonus_share": float,
    "sets": {ANY_NAME: {"release": str | date, "due": str | date, "canvas": str}},
}
MOST_LATE_DAYS = 366
LAST_MINUTE = time(23, 59)


@dataclass(frozen=True)
class Schedule:
    release: datetime | None = None
    due: datetime | None = None
    #: The title of the set's column in Canvas's gradebook.
    canvas: str = ""


@dataclass(frozen=True)
class Policy:
    title: str = "Course"
    #: Where people reach the service, if that is not this machine alone.
    url: str = ""
    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    team_size: int = 2
    late_days: int = 5
    late_days_per_set: int = 2
    bonus: float = 0.3
    bonus_share: float = 0.1
    sets: dict[str, Schedule] = field(default_factory=dict)

    def schedule(self, name: str) -> Schedule:
        return self.sets.get(name) or Schedule()

    def end(self, due: datetime, days: int = 0) -> datetime:
        """The first instant that is more than `days` late. The deadline's own minute is in time."""
        return _end(due, days, self.zone)

    def days_late(self, due: datetime | None, arrival: datetime | None) -> int:
        """A started day counts whole. Unknown lateness costs nothing."""
        if not due or not arrival or arrival <= due:
            return 0
        days = max((arrival - due).days - 1, 0)
        while arrival >= self.end(due, days):
            days += 1
        return days

    def instant(self, when: str | date, default: time = LAST_MINUTE) -> datetime:
        """A time as staff write it: in the course's zone unless it has an offset."""
        text = str(when).strip()
        try:
            stated = datetime.fromisoformat(text)
        except ValueError:
            stated = datetime.min
        if not 1970 < stated.year < 3000:
            raise UserError(f"{text!r} is not a time. Write it as 2027-01-15 23:59.")
        if re.fullmatch(r"\d{4}-?\d\d-?\d\d", text):
            stated = datetime.combine(stated, default)
        if both := self.readings(stated.isoformat()):
            raise UserError(
                f"The clocks of {self.zone} skip or repeat {text}. Choose another time, "
                f"or add the offset, as in {both[0].isoformat(' ', 'minutes')}."
            )
        return stated.replace(tzinfo=stated.tzinfo or self.zone).astimezone(UTC)

    def readings(self, wall: str) -> list[datetime]:
        """Both meanings of a time that the clocks skip or repeat. None for any other text."""
        try:
            stated = datetime.fromisoformat(wall)
            both = [stated.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1)]
            return both if not stated.tzinfo and both[0].utcoffset() != both[1].utcoffset() else []
        except (ValueError, OverflowError):
            return []

    def show(self, when: datetime) -> str:
        return when.astimezone(self.zone).strftime("%a %Y-%m-%d %H:%M %Z")


@lru_cache(maxsize=1024)
def _end(due: datetime, days: int, zone: ZoneInfo) -> datetime:
    if days:  # by the clock on the wall; if that shows the time twice or never, the later
        wall = due.astimezone(zone) + timedelta(days)
        due = max(wall.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
    return due.replace(second=0, microsecond=0) + timedelta(minutes=1)


def read_policy(path: Path) -> Policy:
    file = SettingsFile(path, SCHEMA)
    settings = file.read()
    sets, zone = settings.pop("sets", {}), settings.pop("time_zone", "")
    try:
        policy = Policy(zone=ZoneInfo(zone or "UTC"), **settings)
    except (LookupError, ValueError, OSError):
        hint = did_you_mean(zone, available_timezones(), 0.6)
        file.refuse(["time_zone"], f"{zone!r} is no time zone, such as Europe/Berlin.{hint}")
    if policy.url and not re.fullmatch(
        r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?/?", policy.url
    ):
        file.refuse(["url"], "`url` must be a site's address, such as https://grader.example.edu.")
    if policy.bonus_share > 1:
        file.refuse(["bonus_share"], "`bonus_share` is a share of the class, such as 0.1.")
    if policy.late_days_per_set > MOST_LATE_DAYS:
        file.refuse(["late_days_per_set"], f"the most is {MOST_LATE_DAYS} days.")
    known = [one.parent.name for one in path.parent.glob("assignments/*/assignment.toml")]
    for name, own in sets.items():
        if name not in known:  # or a misspelt name would silently leave a set without a deadline
            file.refuse(
                ["sets", name], f"there is no assignments/{name}.{did_you_mean(name, known)}"
            )
        for key, default in ("release", time()), ("due", LAST_MINUTE):
            try:
                own[key] = policy.instant(own[key], default) if key in own else None
            except UserError as error:
                file.refuse(["sets", name, key], str(error))
        if own["release"] and own["due"] and own["due"] < own["release"]:
            file.refuse(["sets", name, "due"], f"{name} is due before its release.")
        if own["due"] and not zone:  # or it would silently be hours off
            advice = 'At the top of the file, add a line such as time_zone = "Europe/Berlin".'
            file.refuse(["sets", name, "due"], f"a deadline needs the course's zone. {advice}")
        policy.sets[name] = Schedule(**own)
    return policy
