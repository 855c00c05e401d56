"""One version of a set as plain bytes, so that a worker needs no disk but its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment import Assignment
from grader.assignment.manifest import digest


@dataclass(frozen=True)
class Snapshot:
    #: The path of the set's folder among the `files`.
    place: str
    #: A hash of all the files. The set's fingerprint covers only those that results depend on.
    key: str
    files: dict[str, bytes] = field(repr=False)
    #: What students' code must not read, should the worker see the course's disk.
    secrets: tuple[Path, ...]


#: For forks, which have their set already.
INHERITED = Snapshot("", "", {}, ())


def take(assignment: Assignment, secrets: Sequence[Path]) -> Snapshot:
    files = assignment.manifest.copy()
    hidden = tuple(path.resolve() for path in (*assignment.secrets, *secrets))
    return Snapshot(assignment.manifest.place, digest(files), files, hidden)
