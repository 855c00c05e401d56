"""What a file's name tells, and how it becomes safe to use."""

import re
import unicodedata

_NAME_BYTES = 150

_CLUTTER = set("__macosx __pycache__ desktop.ini node_modules site-packages thumbs.db venv".split())
#: A notebook may lie in an environment's own folder, so only these count as clutter there.
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = ENVIRONMENT_MARKS | {"bin", "etc", "include", "lib", "lib64", "scripts", "share"}
# Browsers and mail programs add to a name: "hw2.ipynb.txt", "hw2.ipynb (1)".
_NOTEBOOK = re.compile(r"\.ipynb( ?\(\d+\))?(\.txt|\.json)?$", re.I)
_SCRIPT = re.compile(r"\.py(\.txt)?$", re.I)
_ARCHIVE = re.compile(r"\.(zip|rar|7z|tgz|tar(\.\w+)?)$", re.I)
_DOCUMENT = re.compile(r"\.(pdf|html?|docx?|odt|rtf|pages)$", re.I)
_ENDING = re.compile(r"(?=(?:\.[a-z]{1,5}){0,2}\Z)", re.I | re.A)
_SUFFIXES = re.compile(r"(?<=.)(\.ipynb|\.py|\.tar)?\.[^.]*$", re.I | re.S)


def is_notebook(name: str) -> bool:
    return bool(_NOTEBOOK.search(name))


def is_script(name: str) -> bool:
    return bool(_SCRIPT.search(name))


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_document(name: str) -> bool:
    return bool(_DOCUMENT.search(name))


def is_attachment(name: str) -> bool:
    """Whether it may hold written answers. A web page does not count, as it can run code."""
    return name.lower().endswith((".pdf", ".png", ".jpg", ".jpeg", ".heic", ".webp", ".docx"))


def is_neutral(name: str) -> bool:
    """Whether the name leaves open what the file holds."""
    return "." not in name or name.lower().endswith((".txt", ".json"))


def is_work(name: str) -> bool:
    """Whether a file is meant to hold code, unlike the PDF or the data that come with it."""
    return is_notebook(name) or is_script(name) or bool(_ARCHIVE.search(name))


def is_clutter(name: str, in_environment: bool = False) -> bool:
    """Whether a tool, rather than a student, made this file or folder."""
    return (
        name.lower() in _CLUTTER
        or (in_environment and name.lower() in _ENVIRONMENT)
        or name.startswith(("._", ".~", ".#", "~$", "Icon\r"))
        or name.endswith((":Zone.Identifier", "~"))
        or (name.startswith(".") and not is_work(name))
    )


def stem(name: str) -> str:
    """
    >>> stem("hw2.ipynb.txt"), stem("a.b.ipynb"), stem("hw2")
    ('hw2', 'a.b', 'hw2')
    """
    return _SUFFIXES.sub("", name)


def folded(name: str) -> str:
    """Equal for names that some file system would confuse."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())


def printable(name: str) -> str:
    """The name as valid text of a length that every file system takes. Its ending stays."""
    name = "".join(c if c.isprintable() else " " if c.isspace() else "_" for c in name)
    start, ending = _ENDING.split(unicodedata.normalize("NFC", name), maxsplit=1)
    return start.encode()[: _NAME_BYTES - len(ending)].decode(errors="ignore") + ending


def folder_name(name: str) -> str:
    """The name as one path component that can stand beside grades.csv."""
    name = re.sub(r'[/\\:*?"<>|]', "_", printable(name)).strip(". ")
    return "grades_csv" if folded(name) == "grades.csv" else name or "unnamed"
