"""Decide which files make up whose submission."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from grader.errors import UserError
from grader.intake import files, limits, names
from grader.intake.files import File
from grader.intake.unreadable import Unreadable
from grader.submission import Flag

_SAME_NAME = Flag(
    "Another submission has the same name. Both were kept.",
    "Staff: check whose work each one is, and which one counts.",
)
#: More hand-ins than this in one zip are a class, whatever their names.
_MOST_FROM_ONE_STUDENT = 6
_MOST_WRAPPERS = 10
#: Words that name a piece of work, and not its author.
_WORK_WORDS = re.compile(
    r"""(?<![^\W\d_])(?:
        (?:hw|homework|ps|pset|problem|set|assignment|lab|lecture|week|exercise|ex|question|q|part
          |untitled|v|version|copy|draft|figure|fig|plot)s?(?:[ _-]?\d{1,2}(?!\d))?
        |(?:answer|backup|code|data|dataset|doc|example|experiment|extra|final|handout|helper|image
          |lib|main|my|new|note|notebook|of|old|original|output|playground|practice|readme|report
          |result|scratch|setup|solution|src|starter|template|test|tmp|util|work|writeup)s?
    )(?![^\W\d_])|\(\d+\)""",
    re.X,
)


@dataclass(frozen=True)
class Source:
    """Where one submission lies. It holds no content, so it is cheap to send to a worker."""

    name: str
    files: tuple[File, ...]
    ignore: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()


def find_sources(paths: Sequence[Path], ignore: Sequence[Path] = ()) -> list[Source]:
    """The submissions in these files, folders and zips, each under a name of its own."""
    ignored = tuple(os.path.realpath(path) for path in ignore)
    sources: list[Source] = []
    loose: dict[str, list[File]] = defaultdict(list)
    for path in {os.path.abspath(path): path for path in paths}.values():
        file = files.on_disk(os.path.realpath(path), (path.name,))
        try:
            path.stat()
            if file.kind == "folder":
                sources += group(class_folder(file, ignored))
            elif names.is_zip(path.name) and (students := _class_zip(file)):
                sources += students
            elif not names.is_clutter(path.name) or len(paths) == 1:
                loose[os.path.abspath(path.parent)].append(file)
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    for siblings in loose.values():
        sources += group(siblings)
    if not sources:
        raise UserError(
            f"No submissions found in {', '.join(map(str, paths))}. "
            "Give notebooks, zips, or a folder with one file or subfolder per student."
        )
    return [replace(source, ignore=ignored) for source in named_apart(sources)]


def class_folder(folder: File, ignored: tuple[str, ...]) -> list[File]:
    """What a folder on disk holds, apart from the output."""
    if folder.disk in ignored:
        raise UserError(
            f"{folder.disk} holds the submissions, so it cannot take the results too. "
            "Choose another output folder."
        )

    def only_leads_to_output(file: File) -> bool:
        on_the_way = any(path.startswith(file.disk + os.sep) for path in ignored)
        return on_the_way and all(map(only_leads_to_output, files.children(file, ignored)))

    found = files.children(folder.moved(()), ignored)
    return [file for file in found if not only_leads_to_output(file)]


def group(found: Iterable[File]) -> list[Source]:
    """One source for each folder and each piece of work; a PDF joins the work of its name."""
    folders: dict[str, list[File]] = defaultdict(list)
    works: list[tuple[str, list[File]]] = []
    others: dict[str, list[File]] = defaultdict(list)
    for file in found:
        if len(file.parts) > 1 or file.kind == "folder":
            folders[file.parts[0]].append(file.moved(file.parts[1:]))
        elif names.is_work(file.name):
            works.append((names.stem(file.name), [file]))
        else:
            others[unicodedata.normalize("NFC", names.stem(file.name))].append(file)
    groups = [
        (name, members + others.pop(unicodedata.normalize("NFC", name), []))
        for name, members in [*sorted(works, key=lambda work: work[1][0].name), *folders.items()]
    ]
    sources = [Source(name, tuple(members)) for name, members in [*groups, *others.items()]]
    return sorted(sources, key=lambda source: (names.folded(source.name), source.name))


def _class_zip(archive: File, wrappers: int = 0) -> list[Source]:
    """The students in a zip; none if it is one student's, or if reading it will have to refuse."""
    with suppress(Unreadable):
        if len(archive.entries) < limits.ZIP_DEPTH:
            return _students(files.unzip(archive), wrappers)
    return []


def _students(found: list[File], wrappers: int) -> list[Source]:
    sources = group(found)
    with_work = [source for source in sources if any(names.is_work(f.name) for f in source.files)]
    if len(with_work) == 1 and wrappers < _MOST_WRAPPERS:
        (wrapper,) = with_work
        inside: list[Source] = []
        if wrapper.files[0] not in found:  # a folder, as its files have lost its name
            inside = _students([file for file in wrapper.files if file.parts], wrappers + 1)
        elif names.is_zip(wrapper.files[0].name):
            inside = _class_zip(wrapper.files[0], wrappers + 1)
        if inside:
            return inside + [source for source in sources if source is not wrapper]
    return sources if _are_classmates(list(filter(_is_hand_in, sources))) else []


def _is_hand_in(source: Source) -> bool:
    return any(
        names.is_work(file.name) or names.is_document(file.name)
        for file in source.files
        if file.kind != "folder"
    )


def _are_classmates(sources: list[Source]) -> bool:
    """Whether these seem to be several people's work. In doubt they do: that drops no one."""
    if len(sources) < 2:
        return False
    if len(sources) <= 3 * _MOST_FROM_ONE_STUDENT:
        sources = _without_modules(sources)
    with_notebooks = [s.name for s in sources if any(names.is_notebook(f.name) for f in s.files)]
    namesakes = Counter(names.folded(name) for name in with_notebooks if author(name))
    return (
        len({author(source.name) for source in sources} - {""}) > 1
        or max(namesakes.values(), default=0) > 1
        or len(with_notebooks) > _MOST_FROM_ONE_STUDENT
    )


def author(name: str) -> str:
    """What is left of a file's name without the words that describe a piece of work.

    >>> author("HW2 final (1)"), author("hw2_student-017")
    ('', 'student017')
    """
    return re.sub(r"[\W_]", "", _WORK_WORDS.sub("", names.folded(name)))


def _without_modules(sources: list[Source]) -> list[Source]:
    """Leave out the scripts and packages that the code beside them imports."""
    modules = [s for s in sources if not any(names.is_notebook(f.name) for f in s.files)]
    if not modules:
        return sources
    wanted = {module.name.encode(errors="replace") for module in modules}
    imported: set[str] = set()
    for file in (source.files[0] for source in sources):
        is_code = names.is_notebook(file.name) or names.is_script(file.name)
        if is_code and file.size < limits.EXTRA_BYTES:
            with suppress(Unreadable):
                found = re.finditer(rb"(?:import|from|%run) +(\w+)", files.read(file))
                imported.update(match[1].decode() for match in found if match[1] in wanted)
    return [source for source in sources if source not in modules or source.name not in imported]


def named_apart(sources: list[Source]) -> list[Source]:
    """Give safe names, and number and flag those that several submissions share."""
    safe = [names.folder_name(source.name) for source in sources]
    uses = Counter(map(names.folded, safe))
    numbers: dict[str, count[int]] = {}
    named = []
    for source, name in zip(sources, safe, strict=True):
        key = names.folded(name)
        if key in numbers:
            name += next(f" ({n})" for n in numbers[key] if f"{key} ({n})" not in uses)
        else:
            numbers[key] = count(2)
        flags = (_SAME_NAME,) if uses[key] > 1 else source.flags
        named.append(replace(source, name=name, flags=flags))
    return named
