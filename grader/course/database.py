"""Opens a course's gradebook, and brings one from an earlier release up to date."""

import fcntl
from pathlib import Path

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from grader.errors import UserError

DATA = "data"
DATABASE = f"{DATA}/gradebook.sqlite3"
SQLITE = {
    # Readers never wait; a commit survives a power cut; what is erased is overwritten.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
}


def connect(root: Path) -> None:
    (root / DATA).mkdir(mode=0o700, exist_ok=True)
    connection.close()
    connection.settings_dict.update(NAME=root / DATABASE, OPTIONS=SQLITE)
    try:
        with open(root / DATA / "upgrade.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _migrate()
    except DatabaseError as error:
        raise UserError(
            f"The gradebook {root / DATABASE} cannot be opened ({error}). Check its permissions "
            "and the free disk space, or bring back a backup with `grader restore`."
        ) from error


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if set(loader.applied_migrations) - set(loader.disk_migrations):
        raise UserError("This course was last used with a newer Shatterproof. Upgrade to open it.")
    if executor.migration_plan(loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
