"""One version of a set as plain bytes, so that a worker needs no disk but its own."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment import Assignment
from grader.assignment.files import files_under


@dataclass(frozen=True)
class Snapshot:
    name: str
    #: A hash of all the files. The set's fingerprint covers only those that results depend on.
    key: str
    #: By their paths in a course's folder.
    files: dict[str, bytes] = field(repr=False)
    #: What students' code must not read, should the worker see the course's disk.
    secrets: tuple[Path, ...]


#: For forks, which have their set already.
INHERITED = Snapshot("", "", {}, ())


def take(assignment: Assignment, secrets: Sequence[Path]) -> Snapshot:
    files = {name: Path(path).read_bytes() for name, path in _paths(assignment)}
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(repr(name).encode() + hashlib.sha256(content).digest())
    hidden = tuple(path.resolve() for path in (assignment.folder, assignment.reference, *secrets))
    return Snapshot(assignment.folder.name, digest.hexdigest(), files, hidden)


def stamp(assignment: Assignment) -> object:
    """Changes with any edit, and is quicker to get than a snapshot."""
    found = {name: os.stat(path) for name, path in _paths(assignment)}
    return {name: (one.st_size, one.st_ctime_ns, one.st_ino) for name, one in found.items()}


def _paths(assignment: Assignment) -> Iterator[tuple[str, str]]:
    places = {f"assignments/{assignment.folder.name}": assignment.folder}
    for place, root in (places | {"reference": assignment.reference}).items():
        for path in files_under(root):
            yield place + path.removeprefix(str(root)), path
