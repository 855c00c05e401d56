"""Writes down whose each submission was, and which attachments it had, by the rules of 0.3.0."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import migrations

from grader.intake import Source, Unreadable, attachments, files, names


def record(apps: Any, editor: Any) -> None:
    tables = {
        name: apps.get_model("course", name).objects.using(editor.connection.alias)
        for name in ("Person", "Submission", "File", "Ownership", "Attachment")
    }
    members, by_team = defaultdict(list), defaultdict(list)
    for person in tables["Person"].filter(role="student"):
        members[person.team_id].append(person)
    owned = []
    for one in tables["Submission"].order_by("id"):
        by_team[one.team_id or -one.id, one.problem_set_id].append(one)
        owned += [
            tables["Ownership"].model(submission=one, person=person, is_sender=is_sender)
            for person, is_sender in _owners(one, members[one.team_id])
        ]
    tables["Ownership"].bulk_create(owned, batch_size=500)
    unreadable = tables["Submission"].filter(run__status="unreadable").values_list("id", flat=True)
    lacking_notebook = set(unreadable)
    for work in by_team.values():
        _attach(tables, work, lacking_notebook)


def _owners(submission: Any, members: list[Any]) -> Iterator[tuple[Any, bool]]:
    time = submission.handed_in_at or submission.recorded_at
    present = [one for one in members if not one.left_at or time <= one.left_at]
    for person in present or [one for one in members if len(members) == 1]:
        is_named = submission.label in (person.student_id, person.email, person.name)
        yield person, len(members) == 1 or submission.uploader_id == person.id or is_named


def _attach(tables: dict[str, Any], work: list[Any], lacking_notebook: set[int]) -> None:
    own, loose = {}, []
    for one in work:
        stored = tables["File"].filter(submission=one).order_by("id")
        paths = list(stored.values_list("path", flat=True))
        own[one.id] = {} if all(map(names.is_notebook, paths)) else _found(one, stored)
        if one.id in lacking_notebook and own[one.id] and all(map(names.is_attachment, paths)):
            loose.append(one.id)
    tables["Submission"].filter(id__in=loose).update(is_loose=True)
    beside = {
        key: row for one in work if one.id in lacking_notebook for key, row in own[one.id].items()
    }
    original: dict[str, Any] = {}
    rows = []
    for one in sorted(work, key=lambda one: (one.handed_in_at or one.recorded_at, one.id)):
        held = own[one.id]
        if one.id not in lacking_notebook:
            is_copy = not one.handed_in_at and one.can_borrow_time
            if not is_copy:
                original = held
            elif not held and not one.lms:
                held = original
            held = beside | held
        rows += [tables["Attachment"].model(attempt=one, **row) for row in held.values()]
    tables["Attachment"].bulk_create(rows)


def _found(submission: Any, stored: Any) -> dict[str, dict[str, Any]]:
    held = tuple(files.in_memory(one.path, bytes(one.content)) for one in stored)
    found = {}
    for file in attachments(Source("", held)):
        with suppress(Unreadable):
            digest = hashlib.sha256(files.read(file)).hexdigest()
            path = "/".join(map(names.printable, file.parts))
            found[digest] = {"source": submission, "path": path, "digest": digest}
    return found


def forget(apps: Any, editor: Any) -> None:
    alias = editor.connection.alias
    for row in apps.get_model("course", "Ownership").objects.using(alias):
        work = apps.get_model("course", "Submission").objects.using(alias)
        work.filter(pk=row.submission_id).update(team=row.person.team_id)


class Migration(migrations.Migration):
    dependencies = [("course", "0005_owners_and_attachments")]

    operations = [migrations.RunPython(record, forget)]
