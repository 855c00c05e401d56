"""One version of a set as plain bytes, so that a worker needs no disk but its own."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment import Assignment
from grader.assignment.manifest import digest

ABSOLUTE_PATH = re.compile(r"""["'](/\w[^"'{%*\n]*)(["'{%*])""")


@dataclass(frozen=True)
class Snapshot:
    #: The path of the set's folder among the `files`.
    place: str
    #: A hash of all the files. The set's fingerprint covers only those that results depend on.
    key: str
    files: dict[str, bytes] = field(repr=False)
    #: What students' code must not read, should the worker see the course's disk.
    secrets: tuple[Path, ...]
    #: What its tests may read of the machine that they run on.
    absolute_paths: frozenset[Path] = frozenset()


#: For forks, which have their set already.
INHERITED = Snapshot("", "", {}, ())


def take(assignment: Assignment, secrets: Sequence[Path]) -> Snapshot:
    files = assignment.manifest.copy()
    hidden = tuple(path.resolve() for path in (*assignment.secrets, *secrets))
    return Snapshot(
        assignment.manifest.place, digest(files), files, hidden, absolute_paths(assignment)
    )


def absolute_paths(assignment: Assignment) -> frozenset[Path]:
    """Those that the set's code spells out. Of one that is built, the folder that it starts in."""
    manifest, paths = assignment.manifest, set()
    for name, file in manifest.files.items():
        if name.endswith(".py"):
            for text, end in ABSOLUTE_PATH.findall(file.read_text("utf-8", "replace")):
                paths.add(Path(text if end in "'\"" else os.path.dirname(text)))
    return frozenset(paths - {Path("/")})
