"""The problem text, cut at its headings into the parts that belong to each exercise."""

import base64
import mimetypes
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import jupytext
from markdown_it import MarkdownIt

from grader.assignment.settings import read_text
from grader.errors import UserError
from grader.submission import Cell

NAMES = "problem.md", "problem.ipynb", "problem.py", "problem.Rmd"
MARKER = re.compile(r"\s*\{\s*#\s*([^{}]*?)\s*\}")
LOCAL_IMAGE = re.compile(r"""(!\[[^]\n]*\]\(|<img [^>]*?src=["'])(?!https?:|data:)([^)\s"']+)""")
#: Notes to colleagues, which an editor's preview hides and a notebook would not.
COMMENT = re.compile(r"<!--.*?-->", re.S)
#: On a Mac, the key that types # is easily still held for the space.
HEADING_SPACE = re.compile(r"^(#+)\xa0", re.M)
PRIVATE_TAGS = {"solution", "remove-cell", "remove_cell"}


@dataclass
class Section:
    """An exercise's statement and checks; without a heading, more of them; else, text between."""

    exercise: str | None = None
    heading: str = ""
    cells: list[Cell] = field(default_factory=list)
    place: str = ""


def read_problem(folder: Path, exercises: Collection[str]) -> list[Section]:
    """A set without a text gets a bare heading for each exercise."""
    paths = [folder / name for name in NAMES if (folder / name).is_file()]
    if len(paths) > 1:
        raise UserError(f"{folder} has both {paths[0].name} and {paths[1].name}. Keep only one.")
    if not paths:
        for stray in sorted(folder.iterdir()):
            is_text = stray.suffix in (".md", ".ipynb", ".Rmd") or stray.stem.startswith("problem")
            if is_text and stray.stem.lower() != "readme":
                raise UserError(
                    f"If {stray} is the problem text, name it one of {', '.join(NAMES)}."
                )
        return [Section(name, f"## `{name}`") for name in exercises]
    return _ProblemFile(paths[0]).sections()


class _ProblemFile:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path)

    def sections(self) -> list[Section]:
        sections = [Section()]
        inside: dict[int, str] = {}  # the exercises that are open, by their heading's level
        for cell, level in self._pieces():
            heading, _, rest = cell.source.partition("\n")
            if level and any(depth >= level for depth in inside):
                inside = {depth: name for depth, name in inside.items() if depth < level}
                sections.append(Section(inside[max(inside)] if inside else None))
            if level and (marker := MARKER.search(heading)):
                if any(section.exercise == marker[1] for section in sections):
                    self._refuse(marker[0], f"`{marker[1]}` has a heading already.", last=True)
                title = MARKER.sub("", heading).rstrip(" #")
                sections.append(Section(marker[1], title, place=self._place(marker[0])))
                cell, inside[level] = Cell("markdown", rest.strip("\n")), marker[1]
            if cell.source.strip():
                sections[-1].cells.append(cell)
        return sections

    def _pieces(self) -> Iterator[tuple[Cell, int]]:
        """Cells, cut before each `#` heading, with the level of the one that they start with."""
        try:
            cells = jupytext.reads(self._text, self._path.suffix[1:]).cells
        except Exception as error:  # jupytext and nbformat share no base class
            cause = str(error).partition("\n")[0][:200]
            raise UserError(f"{self._path} cannot be read ({cause}). Save it again.") from error
        for cell in cells:
            if cell.cell_type == "raw" or PRIVATE_TAGS & set(cell.metadata.get("tags", ())):
                continue  # front matter is a raw cell
            if cell.cell_type == "code":
                yield self._code(cell.source.strip("\n")), 0
                continue
            cell.source = HEADING_SPACE.sub(r"\1 ", COMMENT.sub("", cell.source))
            lines = self._with_images(cell).split("\n")
            levels = {0: 0} | {
                token.map[0]: len(token.markup)
                for token in MarkdownIt().parse(cell.source)
                if token.type == "heading_open" and token.map and "#" in token.markup
            }
            for start, end in zip(levels, [*list(levels)[1:], None], strict=True):
                yield Cell("markdown", "\n".join(lines[start:end]).strip("\n")), levels[start]

    def _code(self, source: str) -> Cell:
        """jupytext turns a ```bash block into a cell that runs, but it was written to be read."""
        magic, _, body = source.partition("\n")
        if magic.startswith("%%") and magic not in self._text:
            return Cell("markdown", f"```{magic[2:]}\n{body}\n```")
        return Cell("code", source)

    def _with_images(self, cell: Any) -> str:
        """Pictures go into the text itself, so that the notebook travels alone."""

        def embed(image: re.Match[str]) -> str:
            name = unquote(image[2])
            attached = cell.get("attachments", {}).get(name.removeprefix("attachment:"))
            if attached:
                kind, data = next(iter(attached.items()))
            elif (path := self._path.parent / name).is_file():
                kind = mimetypes.guess_type(name)[0]
                data = base64.b64encode(path.read_bytes()).decode()
            else:
                self._refuse(image[2], f"there is no picture {name}. Put it beside the text.")
            return f"{image[1]}data:{kind};base64,{''.join(data.split())}"

        return LOCAL_IMAGE.sub(embed, cell.source)

    def _refuse(self, culprit: str, problem: str, last: bool = False) -> NoReturn:
        raise UserError(f"{self._place(culprit, last)}: {problem}")

    def _place(self, culprit: str, last: bool = False) -> str:
        position = (self._text.rfind if last else self._text.find)(culprit.strip())
        line = self._text.count("\n", 0, max(position, 0)) + 1
        return f"{self._path}, line {line}"
