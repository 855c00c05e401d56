"""Tell what a file is from its content, and read its cells."""

import json
import re

from grader.intake import names
from grader.intake.notebook import notebook_cells
from grader.intake.script import script_cells
from grader.intake.unreadable import CLEAR_OUTPUTS, FINISH_MERGE, SAVE_AGAIN, Blank, Unreadable
from grader.submission import Cell

_JSON = re.compile(r'\s*+\{\s*+(?:["}<]|\Z)')
_PYTHON = re.compile(r"^(?:def \w+\(|import \w|from [\w.]+ import |# %%|# In\[)", re.M)
_CONFLICT = re.compile(r"^<{7}(?: |\r?$)", re.M)
_SURROGATE = re.compile("[\ud800-\udfff]")
_TEXT_FORMATS = {
    r"%PDF-": "a PDF",
    r"\{\\rtf": "a rich text (RTF) document",
    r"<\?xml[^>]{0,99}>\s*+(?:<!DOCTYPE svg|<svg)|<svg": "an image",
    r"<[!?a-zA-Z]": "a web page (HTML)",
    r"version https://git-lfs": "a Git LFS pointer",
    r"https?://|\[InternetShortcut\]": "a link to a web page",
}
_BINARY_FORMATS = {
    "pdf": "a PDF",
    "doc": "a Word file",
    "docx": "a Word file",
    "odt": "a word processor's file",
    "xls": "a spreadsheet",
    "xlsx": "a spreadsheet",
    "ods": "a spreadsheet",
    "pptx": "a slide show",
    **{kind: f"a {kind} archive" for kind in ("rar", "7z", "tar", "gz", "bz2", "xz", "zip")},
}


def read_cells(name: str, data: bytes) -> list[Cell]:
    """The cells of a notebook or a script, whatever the file's name claims."""
    try:
        cells = _parse(name, _decode(data))
    except MemoryError:
        raise Unreadable("The file is too large for the memory at hand.", CLEAR_OUTPUTS) from None
    if not any(cell.source.strip() for cell in cells):
        found = "only empty cells" if cells else "no cells"
        raise Blank(f"The notebook has {found}.", "Save your work, then hand in the saved file.")
    return [Cell(cell.kind, _clean(cell.source)) for cell in cells]


def _decode(data: bytes) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:
        text = None
    if text is None or "\0" in text[:1000]:
        _refuse_known_format(data)
    if text is None:
        from charset_normalizer import from_bytes

        text = str(from_bytes(data).best() or "\0")
    return text


def _parse(name: str, text: str) -> list[Cell]:
    if not text or text.isspace():
        raise Blank("The file is empty.", "Save your work, then hand in the saved file.")
    is_json = _JSON.match(text) and (not names.is_script(name) or '"cell_type"' in text)
    if is_json:
        try:
            return notebook_cells(text)
        except json.JSONDecodeError as error:
            _refuse_conflict(text)
            if error.pos >= len(text.rstrip("\0\r\n\t ")) - 6 or "Unterminated" in error.msg:
                raise Unreadable("The notebook is cut off before its end.", SAVE_AGAIN) from None
            raise Unreadable(
                f"The notebook is damaged: its JSON breaks at line {error.lineno}.", SAVE_AGAIN
            ) from None
    for start, kind in _TEXT_FORMATS.items():
        if re.match(rf"\s*+(?:{start})", text):
            raise Unreadable(f"The file is {kind}, not a notebook.")
    if "\0" in text:
        raise Unreadable("The file is damaged, or holds binary data and not a notebook.")
    _refuse_conflict(text)
    may_be_code = names.is_notebook(name) or "." not in name or name.lower().endswith(".txt")
    if names.is_script(name) or (may_be_code and _PYTHON.search(text)):
        return script_cells(_clean(text))
    raise Unreadable("The file is plain text, not a notebook or a Python script.")


def _refuse_known_format(data: bytes) -> None:
    import filetype

    if kind := filetype.guess(data):
        other = "an image" if kind.mime.startswith("image/") else f"a .{kind.extension} file"
        found = _BINARY_FORMATS.get(kind.extension, other)
        raise Unreadable(f"The file is {found}, not a notebook.")


def _refuse_conflict(text: str) -> None:
    if _CONFLICT.search(text):
        raise Unreadable(
            "The file holds the markers of an unfinished merge conflict.", FINISH_MERGE
        )


def _clean(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
