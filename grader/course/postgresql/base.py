"""Django's PostgreSQL engine, made to behave as SQLite does, so that the rest need not care."""

import os
from collections.abc import Callable
from typing import Any, ClassVar

from django.db import connections, transaction
from django.db.backends.postgresql import base
from psycopg.types.json import Jsonb

from grader.course.database import SECONDS_TO_WAIT, storable

WRITING = int.from_bytes(b"grader")
#: At a stricter level, a writer would see the rows as they were before it waited for its turn.
BEGIN = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{SECONDS_TO_WAIT}s'; "
    f"SELECT pg_advisory_xact_lock({WRITING})"
)
#: Text is ordered by code point, and only ASCII has cases, whatever the server's locale.
BY_CODE_POINT = 'COLLATE "C"'


class DatabaseWrapper(base.DatabaseWrapper):
    """Writers take turns: each transaction, and each write outside one, holds the one lock."""

    data_types_suffix: ClassVar = base.DatabaseWrapper.data_types_suffix | {  # type: ignore[misc]
        "TextField": BY_CODE_POINT
    }
    operators: ClassVar = {  # type: ignore[misc]
        lookup: sql.replace("UPPER(%s)", f"UPPER(%s {BY_CODE_POINT})")
        for lookup, sql in base.DatabaseWrapper.operators.items()
    }

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.execute_wrappers.append(self._execute)

    def _start_transaction_under_autocommit(self) -> None:
        """`atomic` calls this where an engine has it, as SQLite's does for BEGIN IMMEDIATE."""
        try:
            with self.wrap_database_errors:
                self.connection.execute(BEGIN)
        except BaseException:
            self.close()  # `atomic` does not roll back what it failed to begin
            raise

    def _execute(self, execute: Callable[..., Any], sql: str, values: Any, *more: Any) -> Any:
        values = without_nul(values)
        if self.in_atomic_block or not sql.startswith(("INSERT", "UPDATE", "DELETE")):
            return execute(sql, values, *more)
        with transaction.atomic(self.alias):
            return execute(sql, values, *more)


def without_nul(value: Any) -> Any:
    """PostgreSQL would refuse the whole statement, even a search, for a NUL or a lone surrogate."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return list(map(without_nul, value))
    if isinstance(value, tuple):
        return tuple(map(without_nul, value))
    if isinstance(value, dict):
        return dict(map(without_nul, value.items()))
    if isinstance(value, Jsonb):
        return Jsonb(without_nul(value.obj), value.dumps)
    return value


def _leave_connections_to_the_parent() -> None:
    """A fork must neither talk on its parent's socket nor end the session by closing it."""
    for one in connections.all(initialized_only=True):
        if isinstance(one, DatabaseWrapper):
            del connections[one.alias]


os.register_at_fork(after_in_child=_leave_connections_to_the_parent)
