"""List and read files alike on disk and in zips. Nothing is ever unpacked by its name."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Literal

from grader.intake import limits, names
from grader.intake.limits import MB
from grader.intake.unreadable import CLEAR_OUTPUTS, Unreadable

_HEAD_BYTES = 1000
_ZIP_AGAIN = "Hand in the notebook itself, or an ordinary zip of it with no password."
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = _ENVIRONMENT_MARKS | {"bin", "etc", "include", "lib", "lib64", "scripts", "share"}

#: A file's position and checksum in each of the zips around it, outermost first.
Entries = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class File:
    #: Its path within the submission.
    parts: tuple[str, ...]
    #: "special" is a link, a pipe or a device.
    kind: Literal["file", "folder", "special"]
    size: int
    #: The file on disk: this one, or the outermost zip around it.
    disk: str
    entries: Entries = ()
    #: That file's content, if it is held in memory. Then `disk` only tells it from the others.
    held: bytes | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return self.parts[-1] if self.parts else ""

    @property
    def label(self) -> str:
        return names.printable("/".join(self.parts))

    @property
    def place(self) -> str | bytes:
        return self.disk if self.held is None else self.held

    def moved(self, parts: tuple[str, ...]) -> "File":
        return replace(self, parts=parts)


def on_disk(path: str, parts: tuple[str, ...]) -> File:
    try:
        status = os.lstat(path)
    except OSError:  # reading it will say why
        return File(parts, "file", 0, path)
    if stat.S_ISDIR(status.st_mode):
        return File(parts, "folder", 0, path)
    return File(parts, "file" if stat.S_ISREG(status.st_mode) else "special", status.st_size, path)


def in_memory(path: str, content: bytes) -> File:
    return File(tuple(path.split("/")), "file", len(content), path, held=content)


def children(folder: File, ignore: Collection[str]) -> list[File]:
    """What a folder on disk holds, without clutter."""
    found = set(os.listdir(folder.disk))
    if found & _ENVIRONMENT_MARKS:  # the notebook itself may lie in the environment's folder
        found = {name for name in found if name.lower() not in _ENVIRONMENT}
    paths = {name: os.path.join(folder.disk, name) for name in sorted(found)}
    return [
        on_disk(path, (*folder.parts, name))
        for name, path in paths.items()
        if not names.is_clutter(name) and path not in ignore
    ]


def walk(folder: File, ignore: Collection[str], root: str = "") -> Iterator[File]:
    """Everything below a folder on disk. Only links to files inside it are followed."""
    root = root or folder.disk + os.sep
    if len(folder.parts) > limits.FOLDER_DEPTH:
        raise Unreadable(f"The folders are nested more than {limits.FOLDER_DEPTH} deep.")
    with _disk_errors():
        found = children(folder, ignore)
    for file in found:
        if file.kind == "special" and (target := os.path.realpath(file.disk)).startswith(root):
            yield on_disk(target, file.parts)
        else:
            yield file
        if file.kind == "folder":
            yield from walk(file, ignore, root)


def unzip(archive: File) -> list[File]:
    """What a zip holds, without clutter. Folders are listed only where they might be empty."""
    _require_plain(archive)
    with _disk_errors(), _zip_errors():
        infos = _open_zip(archive.place, archive.entries).infolist()
    paths = [_parts(info) for info in infos]
    environments = {
        parts[:depth]
        for parts in paths
        for depth, name in enumerate(parts)
        if name in _ENVIRONMENT_MARKS
    }
    files: dict[object, File] = {}
    for index, (info, parts) in enumerate(zip(infos, paths, strict=True)):
        kept = _before_clutter(parts, environments)
        place = archive.disk, (*archive.entries, (index, info.CRC)), archive.held
        if kept and (kept != parts or info.filename.endswith(("/", "\\"))):
            files[kept] = File(kept, "folder", 0, *place)
        elif kept:
            link = stat.S_ISLNK(info.external_attr >> 16)
            size = max(info.file_size, info.compress_size)
            files[index] = File(parts, "special" if link else "file", size, *place)
    return list(files.values())


def read(file: File) -> bytes:
    """A file's content: never more than `file.size` bytes, whatever a zip really holds."""
    _require_plain(file)
    with _disk_errors():
        if file.entries:
            return b"".join(_inflate(file.place, file.entries))
        with _open_plain(file.place) as stream:
            data = stream.read(file.size + 1)
    if len(data) > file.size:
        raise _changed()
    return data


def head(file: File) -> bytes:
    """Enough of a file's start to tell its kind."""
    _require_plain(file)
    with _disk_errors():
        if file.entries:
            return next(_inflate(file.place, file.entries, _HEAD_BYTES), b"")
        with _open_plain(file.place) as stream:
            return stream.read(_HEAD_BYTES)


def _require_plain(file: File) -> None:
    if file.kind != "file":
        raise Unreadable("This is a link or a special file, with no content of its own.")


def require_small(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise Unreadable(
            f"The file is too large: the limit is {limits.FILE_BYTES // MB} MB.", CLEAR_OUTPUTS
        )


def _open_plain(place: str | bytes) -> IO[bytes]:
    if isinstance(place, bytes):
        return io.BytesIO(place)
    # The flags matter only if a link or a pipe has taken the file's place since it was listed.
    return open(
        place, "rb", opener=lambda p, flags: os.open(p, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
    )


def _parts(info: zipfile.ZipInfo) -> tuple[str, ...]:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 names without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    return (*parts[:-1][: limits.FOLDER_DEPTH], *parts[-1:])


def _before_clutter(
    parts: tuple[str, ...], environments: Collection[tuple[str, ...]]
) -> tuple[str, ...]:
    for depth, name in enumerate(parts):
        if names.is_clutter(name) or (
            name.lower() in _ENVIRONMENT and parts[:depth] in environments
        ):
            return parts[:depth]
    return parts


def _inflate(place: str | bytes, entries: Entries, step: int = MB) -> Iterator[bytes]:
    with _zip_errors():
        archive = _open_zip(place, entries[:-1])
        index, checksum = entries[-1]
        info = archive.infolist()[index]
        if checksum != info.CRC:
            raise _changed()
        require_small(info.file_size)
        if info.flag_bits & 1:
            raise Unreadable("The zip is encrypted with a password.", _ZIP_AGAIN)
        # zipfile puts no bound on what one step of the other methods unpacks to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("The zip uses an unusual method of compression.", _ZIP_AGAIN)
        # It stops at the size that the header declares; a lie then fails the checksum.
        with archive.open(info) as stream:
            yield from iter(lambda: stream.read(step), b"")


def _open_zip(place: str | bytes, entries: Entries) -> zipfile.ZipFile:
    if isinstance(place, bytes):
        return _cached_zip(place, entries, os.getpid())
    status = os.stat(place)
    # Forked workers must not share a file position.
    version = os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns
    return _cached_zip(place, entries, version)


@lru_cache(maxsize=8)
def _cached_zip(place: str | bytes, entries: Entries, version: object) -> zipfile.ZipFile:
    """Kept open, as reading a class zip's index again for each student takes quadratic time."""
    stream: Any = _ZipStream(SpooledTemporaryFile(MB) if entries else _open_plain(place))  # noqa: SIM115
    if entries:
        for chunk in _inflate(place, entries):
            stream.write(chunk)
    archive = zipfile.ZipFile(stream)
    if len(archive.infolist()) > limits.ZIP_ENTRIES:
        raise _too_many_entries()
    return archive


class _ZipStream:
    """Refuses a huge index, which zipfile would read in one go and parse before we could count."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        if size > limits.ZIP_INDEX_BYTES:
            raise _too_many_entries()
        return self._stream.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __del__(self) -> None:
        self._stream.close()


def _changed() -> Unreadable:
    return Unreadable("The file changed while it was being read.", "Staff: grade it again.")


def _too_many_entries() -> Unreadable:
    return Unreadable(
        f"The zip holds too many files: the limit is {limits.ZIP_ENTRIES:,}.",
        "Zip only the notebook and the files it needs. Staff: unpack a class this large first.",
    )


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ArithmeticError,
        EOFError,
        LookupError,
        NotImplementedError,
        OSError,
        ValueError,
    ):
        raise Unreadable("The zip is damaged or cut off.", _ZIP_AGAIN) from None


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(
            f"The file or folder could not be opened ({error.strerror}).",
            "Staff: check that it is there and that you may read it, then grade it again.",
        ) from None
