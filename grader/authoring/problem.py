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
from grader.errors import UserError, did_you_mean
from grader.submission import Cell

NAMES = "problem.md", "problem.ipynb", "problem.py"
MARKER = re.compile(r"\s*\{\s*#\s*([^{}]*?)\s*\}")
LOCAL_IMAGE = re.compile(r"(!\[[^]\n]*\]\()(?!https?:|data:)([^)\s]+)")


@dataclass
class Section:
    """An exercise's statement and visible checks or, without a name, the text between two."""

    exercise: str | None = None
    heading: str = ""
    cells: list[Cell] = field(default_factory=list)


def read_problem(folder: Path, exercises: Collection[str]) -> list[Section]:
    """A set without a text gets a bare heading for each exercise."""
    paths = [folder / name for name in NAMES if (folder / name).is_file()]
    if len(paths) > 1:
        raise UserError(f"{folder} has both {paths[0].name} and {paths[1].name}. Keep only one.")
    if not paths:
        return [Section(name, f"## `{name}`") for name in exercises]
    return _ProblemFile(paths[0]).sections(exercises)


class _ProblemFile:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path)

    def sections(self, exercises: Collection[str]) -> list[Section]:
        sections, depth = [Section()], 0
        for cell, level in self._pieces():
            heading, _, rest = cell.source.partition("\n")
            if level and (marker := MARKER.search(heading)):
                if marker[1] not in exercises:
                    hint = did_you_mean(marker[1], exercises)
                    self._refuse(marker[0], f"there is no exercise `{marker[1]}`.{hint}")
                if any(section.exercise == marker[1] for section in sections):
                    self._refuse(marker[0], f"`{marker[1]}` has a heading already.", last=True)
                sections.append(Section(marker[1], MARKER.sub("", heading).rstrip(" #")))
                cell, depth = Cell("markdown", rest.strip("\n")), level
            elif 0 < level <= depth:
                sections.append(Section())
                depth = 0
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
            if cell.cell_type != "markdown":
                yield Cell(cell.cell_type, cell.source.strip("\n")), 0
                continue
            lines = self._with_images(cell).split("\n")
            levels = {0: 0} | {
                token.map[0]: len(token.markup)
                for token in MarkdownIt().parse(cell.source)
                if token.type == "heading_open" and token.map and "#" in token.markup
            }
            for start, end in zip(levels, [*list(levels)[1:], None], strict=True):
                yield Cell("markdown", "\n".join(lines[start:end]).strip("\n")), levels[start]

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
        position = (self._text.rfind if last else self._text.find)(culprit.strip())
        line = self._text.count("\n", 0, max(position, 0)) + 1
        raise UserError(f"{self._path}, line {line}: {problem}")
