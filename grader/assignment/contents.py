"""A problem set as it lies in its folder."""

import contextlib
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from traceback import extract_tb
from typing import Any

from grader.assignment.files import contents_of
from grader.assignment.imports import OwnImports
from grader.assignment.settings import (
    SCHEMA,
    ExerciseSettings,
    SettingsFile,
    read_text,
)
from grader.assignment.variants import Variant, read_variants
from grader.errors import UserError
from grader.result import total
from grader.sandbox.launcher import Zygote
from grader.sandbox.limits import Limits
from grader.submission import Cell, Submission

SETTINGS = "assignment.toml"
SOLUTIONS = "solutions.py"
#: A notebook set has one of these, and may have a folder of files that only its tests read.
NOTEBOOKS, HIDDEN = ("notebook.md", "notebook.ipynb"), "hidden"


@dataclass(frozen=True)
class Assignment:
    folder: Path
    title: str
    #: Seeds the tests' inputs. Without one, the title does.
    seed: str = ""
    #: The supplied import cell. It runs first, in case the student has deleted it.
    setup: str = "import numpy as np\nimport matplotlib.pyplot as plt"
    preload: list[str] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)
    exercises: dict[str, ExerciseSettings] = field(default_factory=dict)
    #: What all exercises should add up to.
    points: float | None = None

    def use_of(self, exercise: str) -> str:
        return self.exercises.get(exercise, ExerciseSettings()).use

    @cached_property
    def written(self) -> dict[str, float]:
        """The points of each answer that a person marks."""
        rubrics = {name: own.rubric for name, own in self.exercises.items() if own.use == "graded"}
        return {name: total(list(rubric.values())) for name, rubric in rubrics.items() if rubric}

    @cached_property
    def settings_file(self) -> SettingsFile:
        return SettingsFile(self.folder / SETTINGS, SCHEMA)

    @cached_property
    def alternatives(self) -> list[Variant]:
        return read_variants(self.folder / "alternatives.py")

    @cached_property
    def mistakes(self) -> list[Variant]:
        return read_variants(self.folder / "mistakes.py")

    def answered_with(self, variant: Variant) -> Submission:
        model = self.solutions or Submission("", [])
        return Submission(variant.text, [*model.cells, Cell("code", variant.source)], model.files)

    @cached_property
    def data(self) -> dict[str, bytes]:
        return contents_of(self.folder, "data/*")

    @cached_property
    def reference(self) -> Path:
        """The course's own library if the set is part of a course, else the installed one."""
        own = self.folder.parent.parent / "reference"
        in_course = self.folder.parent.name == "assignments" and own.is_dir()
        return own if in_course else installed("reference")

    @cached_property
    def solutions(self) -> Submission | None:
        if not (path := self.folder / SOLUTIONS).is_file():
            return None
        own = {
            name: code for name, code in contents_of(self.folder, "*.py").items() if "/" not in name
        }
        return Submission("solutions", [Cell("code", read_text(path))], own | self._reference_code)

    def run_solutions(self) -> dict[str, Any]:
        """Their names, defined in this process: they are the author's code, as the tests are."""
        # Not "__main__", whose block is a script's. Dataclasses need a module that exists.
        names: dict[str, Any] = {"__name__": "builtins"}
        setup = re.sub(r"(?m)^[%!].*", "", self.setup)  # such as %matplotlib inline
        path, imports = self.folder / SOLUTIONS, OwnImports(self.folder, self.reference)
        for file, source in (f"`setup` in {SETTINGS}", setup), (str(path), read_text(path)):
            try:
                with imports.entered(), contextlib.chdir(self.folder):
                    exec(compile(source, file, "exec"), names)
            except Exception as error:
                lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == file]
                line = lines[-1] if lines else getattr(error, "lineno", 1)
                raise UserError(f"{file}, line {line}: {type(error).__name__}: {error}") from error
        return names

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a result depends on. A rubric's steps and points are no part of that."""
        uses = [(name, own.use, bool(own.rubric)) for name, own in self.exercises.items()]
        settings = self.title, self.seed, self.setup, self.limits, uses
        digest = hashlib.sha256(repr(settings).encode())
        own = contents_of(self.folder, "*.py", "data/*", f"{HIDDEN}/*", *NOTEBOOKS)
        for name, content in sorted((self._reference_code | own).items()):
            digest.update(repr(name).encode() + hashlib.sha256(content).digest())
        return digest.hexdigest()

    def start_zygote(self, secrets: Iterable[Path] = (), **options: Any) -> Zygote:
        hidden = [self.folder, self.reference, *secrets]
        return Zygote(self.limits, self.preload, hidden, **options)

    @cached_property
    def _reference_code(self) -> dict[str, bytes]:
        found = contents_of(self.reference, "*.py")
        return {f"reference/{name}": code for name, code in found.items()}


def installed(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations
    return Path(next(iter(spec.submodule_search_locations)))
