"""A problem set as it lies in its folder."""

import hashlib
import math
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.sandbox.launcher import Zygote
from grader.sandbox.limits import Limits
from grader.submission import Cell, Submission

SETTINGS = "assignment.toml"
SOLUTIONS = "solutions.py"
KINDS = {"title": str, "seed": str, "setup": str, "preload": list, "limits": dict, "written": dict}
EXAMPLES = {str: '"text in quotes"', list: '["a", "list"]', dict: "a [table]"}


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
    #: The points of each answer that a person marks.
    written: dict[str, float] = field(default_factory=dict)

    @cached_property
    def data(self) -> dict[str, bytes]:
        return _contents(self.folder, "data/**/*")

    @cached_property
    def reference(self) -> Path:
        """The course's own library if the set is part of a course, else the installed one."""
        own = self.folder.parent.parent / "reference"
        in_course = self.folder.parent.name == "assignments" and own.is_dir()
        return own if in_course else _installed("reference")

    @cached_property
    def solutions(self) -> Submission | None:
        if not (path := self.folder / SOLUTIONS).is_file():
            return None
        code = _contents(self.folder, "*.py") | self._reference_code
        return Submission("solutions", [Cell("code", _text(path))], code)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.title, self.seed, self.setup, self.limits)).encode())
        files = _contents(self.folder, "**/*.py") | self._reference_code | self.data
        for name, content in sorted(files.items()):
            digest.update(repr(name).encode() + hashlib.sha256(content).digest())
        return digest.hexdigest()

    def start_zygote(self, secrets: Iterable[Path] = (), abi: int | None = None) -> Zygote:
        return Zygote(self.limits, self.preload, [self.folder, self.reference, *secrets], abi)

    @cached_property
    def _reference_code(self) -> dict[str, bytes]:
        return _contents(self.reference.parent, "reference/**/*.py")


def load_assignment(name: str | Path) -> Assignment:
    """The set in that folder, else of that name under ./assignments, else the bundled one."""
    path = _find(name) / SETTINGS
    try:
        settings = tomllib.loads(_text(path))
        _check(settings)
    except ValueError as error:
        raise UserError(f"{path}: {error}. Correct the file and run this again.") from error
    limits = Limits(**settings.pop("limits", {}))
    return Assignment(path.parent.resolve(), limits=limits, **settings)


def _find(name: str | Path) -> Path:
    courses = Path("assignments"), _installed("assignments")
    for folder in Path(name), *(course / name for course in courses):
        if (folder / SETTINGS).is_file():
            return folder
    known = {path.parent.name for course in courses for path in course.glob(f"*/{SETTINGS}")}
    raise UserError(
        f"There is no assignment {str(name)!r}. Give a folder that holds an {SETTINGS}, "
        f"or one of these names: {', '.join(sorted(known))}."
    )


def _check(settings: dict[str, Any]) -> None:
    _check_names(settings, KINDS)
    if type(settings.get("seed")) is int:
        settings["seed"] = str(settings["seed"])
    for name, value in settings.items():
        if not isinstance(value, KINDS[name]):
            raise ValueError(f"`{name}` must be {EXAMPLES[KINDS[name]]}, not {value!r}")
    if not settings.get("title"):
        raise ValueError('a line such as title = "Stumps" is missing')
    limits = settings.get("limits", {})
    _check_names(limits, [limit.name for limit in fields(Limits)])
    for name, value in [*limits.items(), *settings.get("written", {}).items()]:
        kinds = (int,) if name.endswith("_mb") else (int, float)
        if type(value) not in kinds or not 0 <= value < math.inf or (name in limits and not value):
            whole = "whole " * (float not in kinds)
            raise ValueError(f"`{name}` must be a positive {whole}number, not {value!r}")
    for module in settings.get("preload", []):
        if not re.fullmatch(r"[\w.]+", str(module)) or module.startswith(("reference", "assignm")):
            raise ValueError(f"`preload` lists libraries that students may use, not {module!r}")


def _check_names(settings: Iterable[str], known: Iterable[str]) -> None:
    for name in settings:
        if name not in known:
            nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0)[0]
            raise ValueError(f"there is no setting `{name}` here (the nearest is `{nearest}`)")


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _installed(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations
    return Path(next(iter(spec.submodule_search_locations)))


def _contents(root: Path, pattern: str) -> dict[str, bytes]:
    paths = sorted(path for path in root.glob(pattern) if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
