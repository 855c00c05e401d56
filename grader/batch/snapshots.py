"""One version of a set as plain bytes, so that a worker needs no disk but its own."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment import Assignment


@dataclass(frozen=True)
class Snapshot:
    name: str
    #: A hash of all the files. The set's fingerprint covers only those that results depend on.
    key: str
    #: By their paths in a course's folder.
    files: dict[str, bytes] = field(repr=False)
    #: What students' code must not read, should the worker see the course's disk.
    secrets: tuple[Path, ...]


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


def files_under(root: Path, with_hidden: bool = False) -> Iterator[str]:
    """Also those in linked folders, unless the link leads back up."""

    def is_wanted(name: str) -> bool:
        return name != "__pycache__" and (with_hidden or name[0] != ".")

    ways = {str(root): [root.resolve()]}
    for folder, inner, names in os.walk(root, followlinks=True):
        way = ways.pop(folder)
        for name in filter(is_wanted, inner):
            real = Path(path := os.path.join(folder, name)).resolve()
            if not any(passed.is_relative_to(real) for passed in way):
                ways[path] = [*way, real]
        inner[:] = [name for name in inner if os.path.join(folder, name) in ways]
        for name in filter(is_wanted, names):
            if os.path.isfile(path := os.path.join(folder, name)):
                yield path
