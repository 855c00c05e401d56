"""An assignment as it has been read, in a form that no longer depends on whose it was."""

import base64
import mimetypes
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import nbformat

from grader.assignment import HIDDEN, Slot
from grader.errors import UserError

#: What the code of a `Test` calls the two fixtures, as its own names may be anything.
STUDENT, SANDBOX = "__student__", "__sandbox__"
MAX_BYTES = 256 * 2**20
FORMS = "ipynb md Rmd qmd py html pdf tex".split()
SECRET = re.compile(rb"BEGIN\s*(SOLUTION|HIDDEN)|# ?SOLUTION")
SECRET_NAME = re.compile(
    r"(?i)solution|solved|answer|hidden|expected|secret|rubric|instructor|"
    r"(?<![a-z])(sol|soln|ans|key|grade|mark|reference)s?(?![a-z])"
)


@dataclass(eq=False)
class Test:
    name: str
    exercise: str
    points: float
    public: bool
    #: As the author wrote it, and as a cell of the notebook that does the same.
    original: str
    code: str
    #: The part of it that students' notebooks run themselves.
    visible: str = ""
    #: Why it is not carried over.
    problem: str = ""
    #: As `SharingCaller.operators`: those that the solutions need.
    operators: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Part(Slot):
    tests: list[Test] = field(default_factory=list)

    @property
    def code(self) -> str:
        """What runs here in the solutions."""
        return (self.solution or self.cell.source) if self.cell.kind == "code" else ""


@dataclass
class Draft:
    name: str
    parts: list[Part] = field(default_factory=list)
    #: The points and the model answer of each question that a person marks.
    manual: dict[str, tuple[float, str]] = field(default_factory=dict)
    #: By their path in the set.
    files: dict[str, bytes] = field(default_factory=dict)
    #: The files beside the notebook that were left out for the solutions in them.
    solved: dict[str, bytes] = field(default_factory=dict)
    #: Code that runs before the notebook.
    setup: str = ""
    has_solutions: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def tests(self) -> list[Test]:
        return [test for part in self.parts for test in part.tests]

    def add_files(
        self, root: Path, paths: Iterable[Path], folder: str = "data", *, are_chosen: bool = False
    ) -> None:
        """Those in `data` go to the students, so none of them may hold a solution."""
        found = {file for path in paths for file in [path, *path.rglob("*")] if file.is_file()}
        handout = "\n".join(part.cell.source for part in self.parts)
        for path in sorted(found):
            name = path.relative_to(root).as_posix()
            if re.search(r"(^|/)(\.|__pycache__)", name):
                continue
            if path.stat().st_size + sum(map(len, self.files.values())) > MAX_BYTES:
                raise UserError(
                    f"With {path}, the assignment's files exceed {MAX_BYTES >> 20} MB. "
                    "Put the notebook in a folder with only the files that it needs."
                )
            if SECRET.search(content := path.read_bytes()) and folder == "data":
                self.solved[name] = content
                self.notes.append(f"{name} is left out of data/, as it seems to hold solutions.")
            elif are_chosen or not SECRET_NAME.search(name) or _mentions(handout, path):
                self.files[f"{folder}/{name}"] = content
            elif _mentions("\n".join(test.code for test in self.tests), path):
                self.files[f"{HIDDEN}/{name}"] = content
                self.notes.append(f"{name} is in {HIDDEN}/, as only tests refer to it.")
            else:
                self.notes.append(
                    f"{name} is left out, as its name suggests solutions and the handout does "
                    "not refer to it. If students need it, copy it to data/."
                )

    def add_neighbours(self, folder: Path, *unwanted: str) -> None:
        """All but notebooks, their copies in other forms, and folders of other notebooks."""
        copies = {f"{path.stem}.{form}" for path in folder.glob("*.ipynb") for form in FORMS}
        paths = [path for path in folder.iterdir() if path.name not in {*copies, *unwanted}]
        self.add_files(folder, [path for path in paths if not any(path.rglob("*.ipynb"))])

    def text_of(self, cell: Any) -> str:
        """Pictures that are attached to the cell become files."""
        text: str = cell.source
        for name, forms in cell.get("attachments", {}).items():
            for kind, content in list(forms.items())[:1]:
                file = f"picture-{len(self.files) + 1}{mimetypes.guess_extension(kind) or ''}"
                if f"attachment:{name}" in text and "svg" not in kind:
                    self.files[f"data/{file}"] = base64.b64decode(content)
                    text = text.replace(f"attachment:{name}", file)
        return text


def _mentions(text: str, path: Path) -> bool:
    is_named = re.search(rf"(?<![\w-]){re.escape(path.name)}(?!\w)", text)
    return bool(is_named) or imports(text, path)


def imports(code: str, path: PurePath) -> bool:
    pattern = rf"^\s*(from|import) ([\w., ]*[ .])?{re.escape(path.stem)}\b"
    return path.suffix == ".py" and bool(re.search(pattern, code, re.M))


def read_notebook(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} exceeds {MAX_BYTES >> 20} MB. Remove its largest outputs.")
    try:
        notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
            cell.setdefault("metadata", {})
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    except Exception as error:  # nbformat's own errors share no base class
        raise UserError(f"{path} is not a notebook. Open it in Jupyter and save it.") from error
    if not str(language).lower().startswith("python"):
        raise UserError(f"{path} is written in {language}. Only Python can be graded.")
    return notebook


def unique(name: str, taken: Collection[str], joint: str = "_") -> str:
    names = (f"{name}{joint}{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(one for one in names if one not in taken)
