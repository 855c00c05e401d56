"""The commands for whoever runs a course's server."""

import contextlib
import getpass
import json
import os
import shutil
import smtplib
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.core.mail.backends.smtp import EmailBackend
from django.db import DatabaseError, connection, transaction

from grader.assignment import Assignment, find_course, installed
from grader.batch import snapshots
from grader.batch.tasks import Grading
from grader.batch.workers import Died, Interrupted, LocalPool, Pool
from grader.cli.opening import in_course
from grader.cli.terminal import say
from grader.course import database, moving
from grader.course.decisions import note
from grader.course.folder import Course, open_course
from grader.course.working import plural
from grader.errors import UserError
from grader.intake import Source
from grader.intake.files import in_memory
from grader.web.accounts.settings import SMTP, mail_settings

LEAST_FREE_BYTES = 1 << 30
SECONDS_TO_GRADE = 120
#: What a trial notebook tries to open. Only the first may work.
PROBES = {
    "ran": "open('own.txt', 'w')",
    "opened a socket": "socket.socket()",
    "read a file outside its folder": "open('/proc/self/status')",
}


class NothingToTry(Exception):
    """Which is no fault."""


@in_course
def move(course: Course, url: str | None) -> None:
    if url is None:
        url = getpass.getpass("The URL (not shown): ") if sys.stdin.isatty() else sys.stdin.read()
    count = moving.move(course, url)
    say(
        f"The gradebook is now {database.place()}. All {count:,} rows were copied and compared.",
        f"Every command and the service find it through {database.ADDRESS}.",
        f"{moving.BEFORE} is a backup of the course as it was. Delete it once you have a newer.",
    )


def doctor(cluster: str | None) -> None:
    root = find_course()
    trials: dict[str, Callable[[], str]] = {
        "sandbox": lambda: _grading(LocalPool(1)),
        "settings": partial(_settings, root),
        "database": partial(_database, root),
        "disk": partial(_disk, root),
        "mail": _mail,
        "cluster": partial(_cluster, cluster),
    }
    failed = []
    for name, trial in trials.items():
        try:
            verdict, text = "ok", trial()
        except NothingToTry as reason:
            verdict, text = "skipped", str(reason)
        except UserError as error:
            verdict, text = "FAILED", str(error)
        except OSError as error:
            verdict, text = "FAILED", f"{error}. Check the permissions and the free disk space."
        failed += [name] * (verdict == "FAILED")
        say(f"{name:10}{verdict:9}{text}")
        sys.stdout.flush()
    if failed:
        raise UserError(f"Mend what failed ({', '.join(failed)}), and run this again.")


def _grading(pool: Pool) -> str:
    """Sends a small set and a notebook the way that students' work goes, once for each worker."""
    sources = ["import socket", *(f"with {code}: print({word!r})" for word, code in PROBES.items())]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 5, "cells": cells}).encode()
    task = Grading(Source("doctor", (in_memory("doctor.ipynb", notebook),)), is_preview=True)
    small_set = snapshots.take(Assignment(installed("grader") / "authoring/template", ""), [])
    with contextlib.closing(pool):
        if not (futures := [pool.submit(small_set, task) for _ in range(pool.width)]):
            raise UserError("It has no workers. Start some: dask worker ADDRESS")
        try:
            results = [future.result(SECONDS_TO_GRADE) for future in futures]
        except (TimeoutError, Died, Interrupted, RuntimeError) as error:
            raise UserError(
                f"A trial notebook got no result ({type(error).__name__}). Check the workers' "
                "load, free memory and logs."
            ) from error
    for result in results:
        printed = {one.content.strip() for cell in result.outputs.values() for one in cell}
        done = [word for word in PROBES if word in printed]
        if "ran" not in done:
            causes = " ".join(flag.reason for flag in result.flags)
            raise UserError(f"A trial notebook did not run. {causes} See docs/sandbox.md.")
        if done[1:]:
            raise UserError(f"A trial notebook {done[1]}. Grade nothing there, and report this.")
    return f"{plural(len(results), 'trial notebook')} ran, with no way to sockets or other files."


def _cluster(address: str | None) -> str:
    if not address:
        raise NothingToTry("To try one, add --cluster ADDRESS.")
    from grader.batch.cluster import ClusterPool

    return _grading(ClusterPool(address))


def _settings(root: Path | None) -> str:
    course = Course(_needed(root))
    sets = [course.assignment(name) for name in course.names]
    if (data := course.root / database.DATA).exists() and data.stat().st_mode & 0o007:
        raise UserError(f"Every user of this machine can open {data}. Run: chmod o= {data}")
    if course.policy.url.startswith("http:"):
        raise UserError(
            f"Passwords travel unencrypted to {course.policy.url}. Put a TLS proxy before the "
            "service, as in docs/deployment.md, and its https:// address into course.toml."
        )
    reach = f"at {course.policy.url}" if course.policy.url else "for this machine only (no `url`)"
    return f"{plural(len(sets), 'set')}, in the zone {course.policy.zone}. The service is {reach}."


def _database(root: Path | None) -> str:
    open_course(_needed(root))
    try:
        with transaction.atomic():
            note("a trial", "doctor")
            transaction.set_rollback(True)
        _check_server() if connection.vendor == "postgresql" else _check_file()
    except DatabaseError as error:
        raise UserError(
            f"The gradebook {database.place()} failed ({database.in_brief(error)}). "
            "Check that this user may write to it, and that its disk has room."
        ) from error
    return f"The gradebook {database.place()} can be read and written."


def _check_server() -> None:
    for setting in "fsync", "synchronous_commit":
        if _ask(f"SHOW {setting}") == "off":
            raise UserError(
                f"PostgreSQL runs with {setting} off, so a crash could lose an upload that has a "
                "receipt. Turn it on in postgresql.conf."
            )


def _check_file() -> None:
    if _ask("PRAGMA quick_check(1)") != "ok":
        raise UserError(f"{database.place()} is damaged. Bring back a backup: grader restore")


def _ask(sql: str) -> object:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0]


def _disk(root: Path | None) -> str:
    folders = {Path(tempfile.gettempdir()): "or set TMPDIR to another folder"}
    if root:
        data = root / database.DATA
        folders[data if data.exists() else root] = "or move the course to a larger disk"
    found = []
    for folder, way_out in folders.items():
        free = shutil.disk_usage(folder).free
        found.append(f"{free / 2**30:,.1f} GB in {folder}")
        if free < LEAST_FREE_BYTES:
            raise UserError(f"Only {found[-1]} are free. Make room for 1 GB or more, {way_out}.")
    return f"Free: {', '.join(found)}."


def _mail() -> str:
    if not os.environ.get(SMTP):
        raise NothingToTry(f"{SMTP} is not set, so staff hand out the links to join.")
    settings = mail_settings()
    names = {"username": "HOST_USER", "password": "HOST_PASSWORD"}
    names |= {name: name.upper() for name in ("host", "port", "use_ssl", "use_tls", "timeout")}
    server = EmailBackend(**{name: settings[f"EMAIL_{key}"] for name, key in names.items()})
    place = f"{server.host}, port {server.port}"
    try:
        server.open()
        server.close()
    except (smtplib.SMTPAuthenticationError, UnicodeError) as error:
        raise UserError(
            f"{place} did not take the user and password. Correct them in {SMTP}, "
            "with characters such as @, / and % written as %40, %2F and %25."
        ) from error
    except OSError as error:
        raise UserError(
            f"{place} cannot be used ({error}). Check the host and port in {SMTP}: "
            "smtp:// is for STARTTLS, usually on 587, and smtps:// for TLS, on 465."
        ) from error
    did = "Signed in to" if server.username and server.password else "Reached"
    return f"{did} {place}. Nothing was sent."


def _needed(root: Path | None) -> Path:
    if not root:
        raise NothingToTry("This is not a course's folder.")
    return root
