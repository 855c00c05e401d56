"""A problem set as it lies in its folder."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from traceback import extract_tb
from typing import Any

from grader.assignment.imports import OwnImports
from grader.assignment.manifest import SETTINGS, Manifest, digest
from grader.assignment.settings import (
    SCHEMA,
    ExerciseSettings,
    SettingsFile,
    read_text,
)
from grader.assignment.variants import Variant, read_variants
from grader.errors import UserError
from grader.result import total
from grader.sandbox.host.launcher import Zygote
from grader.sandbox.limits import Limits
from grader.submission import Cell, Submission

SOLUTIONS = "solutions.py"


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
        return self.manifest.own("data/*")

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest(self.folder, self.reference)

    @property
    def secrets(self) -> list[Path]:
        """What students' code must not read."""
        return [self.folder, self.reference, *self.manifest.reached]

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
        own = {name: code for name, code in self.manifest.own("*.py").items() if "/" not in name}
        return Submission(
            "solutions", [Cell("code", read_text(path))], own | self.manifest.reference_code
        )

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
        return self.fingerprint_of(self.manifest.inputs())

    def fingerprint_of(self, files: dict[str, bytes]) -> str:
        uses = [(name, own.use, bool(own.rubric)) for name, own in self.exercises.items()]
        settings = self.title, self.seed, self.setup, self.limits, uses
        return digest(files, first=repr(settings).encode())

    def start_zygote(self, secrets: Iterable[Path] = (), **options: Any) -> Zygote:
        return Zygote(self.limits, self.preload, [*self.secrets, *secrets], **options)


def installed(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations
    return Path(next(iter(spec.submodule_search_locations)))
