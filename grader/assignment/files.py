"""Which files belong to a set. Its data, its fingerprint and its copies all go by this."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path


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


def contents_of(root: Path, *patterns: str) -> dict[str, bytes]:
    """By their paths below `root`. In a pattern, `*` also spans folders."""
    paths = {Path(path).relative_to(root).as_posix(): path for path in files_under(root)}
    return {
        name: Path(paths[name]).read_bytes()
        for name in sorted(paths, key=Path)
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
