"""Edits a set's times in course.toml, and leaves the rest of that file as it was written."""

import shutil
import tempfile
from collections.abc import Mapping, MutableMapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import tomlkit
from django.db import transaction

from grader.assignment import COURSE
from grader.course.folder import Course
from grader.course.grades.changes import consequences
from grader.course.grades.decisions import confirm, note
from grader.course.policy import Policy, Schedule, read_policy
from grader.errors import UserError
from grader.lms.roster import MOST_CHARACTERS
from grader.report import replacing

LABELS = {"release": "release", "due": "deadline", "canvas": "Canvas column"}


def settled(policy: Policy, wall: str, choice: str) -> datetime:
    """The instant for a typed time. Where it has two readings, `choice` is one, in ISO form."""
    options = [one.isoformat() for one in policy.readings(wall)]
    if options and choice not in options:
        raise UserError(
            f"The clocks of {policy.zone} skip or repeat {wall.replace('T', ' ')}. "
            "Choose which time you mean, and save again."
        )
    return policy.instant(choice if options else wall)


@transaction.atomic  # its lock also keeps two edits of the file apart
def reschedule(
    course: Course, name: str, edits: Mapping[str, Any], by: str, agreed: str | None = None
) -> bool:
    """Whether anything changed. `edits` has some of a Schedule's fields; the rest stay."""
    course, path = Course(course.root), course.root / COURSE
    policy = course.policy
    old = vars(policy.schedule(name))
    changes = {key: new for key, new in edits.items() if new != _to_the_minute(old[key])}
    if not changes:
        return False
    wanted = Schedule(**old | changes)
    if wanted.release and wanted.due and wanted.due < wanted.release:
        raise UserError("The deadline is before the release. Move one of them.")
    if len(wanted.canvas) > MOST_CHARACTERS or not wanted.canvas.isprintable():
        raise UserError("That is no title of a column. Copy it from Canvas's gradebook export.")
    then = course.supposing(replace(policy, sets=policy.sets | {name: wanted}))
    if "due" in changes and (effects := consequences(course, then)):
        was, now = (policy.show(due) if due else "none" for due in (old["due"], wanted.due))
        confirm(f"The deadline of {name} would go from {was} to {now}. {effects}", agreed)
    text = path.read_bytes().decode("utf-8-sig")
    # One at a time, as tomlkit loses its place among dotted keys; and removals last.
    for key, new in sorted(changes.items(), key=lambda change: not change[1]):
        text = _edited(text, name, key, _written(policy, new))
    try:
        _check(course, name, text, wanted)
        with replacing(path.resolve()) as draft:
            shutil.copymode(path, draft.name)
            draft.write(text.encode())
    except OSError as error:
        raise UserError(
            f"{COURSE} cannot be written ({error.strerror}), and is as it was. "
            "Check the permissions of the course's folder, and the free disk space."
        ) from error
    told = [
        f"{LABELS[key]} {policy.show(new) if isinstance(new, datetime) else new or 'removed'}"
        for key, new in changes.items()
    ]
    note(f"scheduled {name}: {'; '.join(told)}", by)
    return True


def _to_the_minute(value: object) -> object:
    return value.replace(second=0, microsecond=0) if isinstance(value, datetime) else value


def _written(policy: Policy, value: datetime | str | None) -> str:
    if not isinstance(value, datetime):
        return value or ""
    local = value.astimezone(policy.zone)
    wall = local.replace(tzinfo=None).isoformat(" ", "minutes")
    return local.isoformat(" ", "minutes") if policy.readings(wall) else wall


def _edited(text: str, name: str, key: str, value: str) -> str:
    document = tomlkit.parse(text)
    sets: MutableMapping[str, Any] = document.setdefault("sets", tomlkit.table(True))
    own = sets.setdefault(name, {})
    if value:
        own[key] = value
    elif len(own) > 1:
        del own[key]
    else:  # the bonus would wait for a set with an empty table
        del sets[name]
    return tomlkit.dumps(document)


def _check(course: Course, name: str, text: str, meant: Schedule) -> None:
    """Every page reads this file, so a broken one would stop the course."""
    expected = vars(read_policy(course.root / COURSE))
    expected["sets"].pop(name, None)
    with tempfile.NamedTemporaryFile(dir=course.root, prefix=".draft-") as draft:
        Path(draft.name).write_bytes(text.encode())
        try:
            found = read_policy(Path(draft.name))
            is_right = found.sets.pop(name, Schedule()) == meant and vars(found) == expected
        except UserError:
            is_right = False
    if not is_right:
        raise UserError(f"This cannot be saved in {COURSE} as that is laid out. Edit the file.")
