"""Turn one source into a submission."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile

from grader.intake import files, limits, names
from grader.intake.choice import Candidate, choose
from grader.intake.document import read_cells
from grader.intake.files import File
from grader.intake.limits import MB
from grader.intake.sources import Source
from grader.intake.unreadable import CLEAR_OUTPUTS, FINISH_MERGE, Blank, Unreadable
from grader.submission import Flag, Submission

_MOST_OTHERS = 20
_MOST_LOST = 10
_ONLY_WHAT_IS_NEEDED = "Hand in one notebook, and only the files that it needs."
# nbdime leaves a valid notebook, with the markers inside a cell or in red between cells.
_CONFLICT_IN_CELL = re.compile(r"^(?:<span [^>\n]{0,40}>(?:<b>|[*`])*+)?<{7} ", re.M)


def read_submission(source: Source, answers: Collection[str]) -> Submission:
    """Read the notebook or script that holds the names in `answers`, or raise Unreadable."""
    try:
        return _Reading(source).submission(answers)
    except MemoryError:
        raise Unreadable("The file is too large for the memory at hand.", CLEAR_OUTPUTS) from None
    except Unreadable as refusal:
        if not source.flags:
            raise
        flags = [refusal.flag, *source.flags]
        raise Unreadable(
            " ".join(flag.reason for flag in flags), " ".join(flag.fix for flag in flags)
        ) from None


def contents(source: Source) -> tuple[list[tuple[str, bytes]], list[Flag]]:
    """Its files by path, to be kept as they are; and a flag if some cannot be."""
    reading, kept, refusals = _Reading(source), [], []
    try:
        for file in reading.listed(_listed(source)):
            try:
                kept.append(("/".join(map(names.printable, file.parts)), reading.read(file)))
            except Unreadable as refusal:
                refusals.append(Flag(f"{file.label}: {refusal.flag.reason}", refusal.flag.fix))
    except Unreadable as refusal:
        refusals.append(refusal.flag)
    return kept, [*source.flags, *refusals[:_MOST_LOST]]


def attachments(source: Source) -> list[File]:
    """The documents and photos that come with the work, also inside its zips."""
    reading = _Reading(source)
    with suppress(Unreadable):
        reading.search(_listed(source), depth=0)
    return [file for file in reading.files if names.is_attachment(file.name)]


def _listed(source: Source) -> Iterator[File]:
    for file in source.files:
        if file.kind == "folder" and not file.entries:
            yield from files.walk(file, source.ignore)
        else:
            yield file


class _Reading:
    """One submission's files, and what is left of the limits that they share."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.files: list[File] = []
        self.candidates: list[Candidate] = []
        self.failures: list[tuple[File, Unreadable]] = []
        #: The failures that may have been the work.
        self.lost: list[tuple[File, Unreadable]] = []
        self.bytes_left = limits.UNPACKED_BYTES
        self.characters_left = 5 * limits.SOURCE_CHARACTERS

    def submission(self, answers: Collection[str]) -> Submission:
        self.search(_listed(self.source), depth=0)
        lost = self.lost
        if not self.candidates:
            raise self._refusal(lost or self.failures)
        chosen, rivals = self.candidates[0], list[Candidate]()
        if len(self.candidates) + len(self.failures) > 1:
            chosen, matches, rivals = choose(self.candidates, answers)
            if len(lost) < _MOST_LOST:  # else the search was cut short, which must be flagged
                lost = [(file, refusal) for file, refusal in lost if not _loads(chosen, file)]
            notebooks = [failure for failure in self.failures if names.is_notebook(failure[0].name)]
            # What is left is then a helper or a scrap, and a score for it would mislead.
            if not matches and (lost or (notebooks and names.is_script(chosen.file.name))):
                raise self._refusal(lost or notebooks)
        submission = Submission(self.source.name, chosen.cells, flags=list(self.source.flags))
        if rivals:
            submission.flags.append(
                Flag(
                    f"Several files hold different answers. {chosen.file.label} was graded, "
                    f"and not {_listing(rival.file for rival in rivals)}.",
                    "Hand in only the one that should count.",
                )
            )
        elif len(self.candidates) > 1:
            submission.notes.append(f"Of the files handed in, {chosen.file.label} was graded.")
        if lost:
            flag = self._refusal(lost).flag
            submission.flags.append(
                Flag(f"{flag.reason} {chosen.file.label} was graded.", flag.fix)
            )
        if any(_CONFLICT_IN_CELL.search(c.source) for c in chosen.cells if "<<<<<<<" in c.source):
            submission.flags.append(
                Flag("A cell holds an unfinished merge conflict.", FINISH_MERGE)
            )
        self._add_extras(submission, chosen)
        return submission

    def listed(self, more: Iterable[File]) -> list[File]:
        room = limits.FILES - len(self.files)
        found = list(islice(more, room + 1))
        if len(found) > room:
            raise Unreadable(
                f"There are too many files: the limit is {limits.FILES:,}.", _ONLY_WHAT_IS_NEEDED
            )
        return sorted((f for f in found if f.kind != "folder"), key=lambda file: file.parts)

    def search(self, more: Iterable[File], depth: int) -> None:
        """Read all that might be the work, going by names first and then by content."""
        self.files += (found := self.listed(more))
        work = [file for file in found if names.is_work(file.name)]
        for file in sorted(work, key=lambda file: not names.is_notebook(file.name)):
            if len(self.lost) < _MOST_LOST:
                self._try(file, depth)
        others = [file for file in found if not names.is_work(file.name)]
        if self.candidates:
            others = [file for file in others if names.is_neutral(file.name)][:_MOST_OTHERS]
            others = [file for file in others if _starts_as_notebook(file)]
        for file in sorted(others, key=lambda file: not names.is_neutral(file.name))[:_MOST_OTHERS]:
            self._try(file, depth)

    def _try(self, file: File, depth: int) -> None:
        try:
            packed = names.is_zip(file.name)
            data = files.head(file) if packed else self.read(file)
            if _is_plain_zip(data) and (names.is_work(file.name) or names.is_neutral(file.name)):
                self.search(self._unzipped(file, depth), depth + 1)
                return
            cells = read_cells(file.name, self.read(file) if packed else data)
            self.characters_left -= sum(len(cell.source) + 100 for cell in cells)
            if self.characters_left < 0:
                self.bytes_left = 0
            self.candidates.append(Candidate(file, cells))
        except Unreadable as refusal:
            # A copy, as the traceback would keep the file's content alive.
            self.failures.append((file, type(refusal)(*refusal.args)))
            if names.is_work(file.name) and not isinstance(refusal, Blank):
                self.lost.append(self.failures[-1])

    def _unzipped(self, archive: File, depth: int) -> Iterator[File]:
        if depth >= limits.ZIP_DEPTH:
            raise Unreadable(f"The zips are nested more than {limits.ZIP_DEPTH} deep.")
        # An index is slow to read, so no zip is free.
        self._spend(max(archive.size if archive.entries else 0, limits.ZIP_INDEX_BYTES))
        prefix = archive.parts if depth or len(self.files) > 1 else ()
        return (file.moved((*prefix, *file.parts)) for file in files.unzip(archive))

    def read(self, file: File) -> bytes:
        files.require_small(file.size)
        self._spend(file.size)
        return files.read(file)

    def _spend(self, size: int) -> None:
        if size > self.bytes_left:
            raise Unreadable(
                "The submission is too large: there is too much to unpack and read.",
                _ONLY_WHAT_IS_NEEDED,
            )
        self.bytes_left -= size

    def _refusal(self, failures: list[tuple[File, Unreadable]]) -> Unreadable:
        if not failures:
            return Unreadable("The folder or zip is empty: it holds no notebook.")
        file, refusal = min(
            failures, key=lambda f: (not names.is_work(f[0].name), not names.is_document(f[0].name))
        )
        if len(self.files) == 1:
            return refusal
        return Unreadable(f"{file.label}: {refusal.flag.reason}", refusal.flag.fix)

    def _add_extras(self, submission: Submission, chosen: Candidate) -> None:
        """Add the files around the chosen one: code first, then small before large."""
        home = chosen.file

        def shared(file: File) -> int:
            same = map(str.__eq__, home.parts[:-1], file.parts[:-1])
            return sum(takewhile(bool, same))

        extras = [
            file
            for file in self.files
            if file is not home
            and _container(file) == _container(home)
            and (not names.is_notebook(file.name) or chosen.mentions(file.name))
        ]
        extras.sort(key=lambda file: (-shared(file), not names.is_script(file.name), file.size))
        folders: set[str] = set()
        left_out, room = [], limits.EXTRA_BYTES
        for file in extras:
            # What lies above the notebook's folder moves in beside it, unless the place is taken.
            parts = [names.printable(part) for part in file.parts[shared(file) :]]
            *parents, path = ("/".join(parts[: end + 1]) for end in range(len(parts)))
            if path in folders or any(taken in submission.files for taken in (path, *parents)):
                continue
            if file.size > room or len(path.encode()) > 1000:
                left_out.append(file)
                continue
            room -= file.size
            try:
                submission.files[path] = files.read(file)
                folders.update(parents)
            except Unreadable:
                left_out.append(file)
        if left_out:
            reason = (
                f"Left out, as links, damaged or over {limits.EXTRA_BYTES // MB} MB in all: "
                f"{_listing(left_out)}."
            )
            if any(chosen.mentions(names.stem(file.name)) for file in left_out):
                submission.flags.append(Flag(reason, _ONLY_WHAT_IS_NEEDED))
            else:
                submission.notes.append(reason)


def _loads(chosen: Candidate, file: File) -> bool:
    """Whether a file is packed data, as far as the code shows."""
    return not names.is_notebook(file.name) and chosen.mentions(file.name)


def _container(file: File) -> object:
    return (file.disk, file.entries[:-1]) if file.entries else None


def _is_plain_zip(data: bytes) -> bool:
    """Office files are zips too, but their first entry gives them away."""
    office = (b"[Content_Types]", b"_rels/", b"docProps/", b"word/", b"mimetype")
    return data.startswith((b"PK\3\4", b"PK\5\6")) and not data.startswith(office, 30)


def _starts_as_notebook(file: File) -> bool:
    try:
        return bool(re.search(rb'"(?:cell_type|nbformat)"', files.head(file)))
    except Unreadable:
        return False


def _listing(found: Iterable[File]) -> str:
    labels = [file.label for file in found]
    return ", ".join(labels[:5]) + (f" and {len(labels) - 5} more" if labels[5:] else "")
