"""Which of a student's notebooks and scripts is the one to grade. No code is run to decide."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from grader.intake import names
from grader.intake.files import File
from grader.submission import Cell

_DEFINED = re.compile(
    r"^[ \t]*+(?:(?:async )?def|class) +(\w+)|^\(?(\w[\w, ]*+)(?:\) *+)?(?::[^=\n]*+)?=(?!=)", re.M
)
_IMPORTED = re.compile(
    r"^[ \t]*+(?:(?:from +([\w.]++) +)?import +(\([^()]*+\)|.*)|%run +(?:-\w +)*+(.*))", re.M
)


@dataclass
class Candidate:
    file: File
    cells: list[Cell]

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")

    @cached_property
    def lines(self) -> set[str]:
        return {line for cell in self.cells for line in cell.source.splitlines()}

    @cached_property
    def words(self) -> set[str]:
        return _words(self.code)

    def mentions(self, name: str) -> bool:
        return _words(name) <= self.words

    @cached_property
    def statements(self) -> list[str]:
        """The lines that a notebook and its export have in common."""
        skipped = ("#", "%", "!", "get_ipython()")
        lines = map(str.rstrip, self.code.split("\n"))
        return [line for line in lines if line and not line.lstrip().startswith(skipped)]

    @cached_property
    def defined(self) -> set[str]:
        return _words(" ".join(name or targets for name, targets in _DEFINED.findall(self.code)))

    @cached_property
    def imported(self) -> set[str]:
        """The modules and names in its import statements."""
        return _words(" ".join(map(" ".join, _IMPORTED.findall(self.code))))

    @cached_property
    def included(self) -> set[str]:
        """The modules of which it takes every name."""
        found = _IMPORTED.findall(self.code)
        return _words(" ".join(module + run for module, what, run in found if run or "*" in what))

    @cached_property
    def module(self) -> str:
        """The name by which other code would load it."""
        parts = self.file.parts
        return parts[-2] if parts[1:] and parts[-1] == "__init__.py" else names.stem(parts[-1])


def choose(
    candidates: list[Candidate], answers: Collection[str]
) -> tuple[Candidate, bool, list[Candidate]]:
    """The one to grade, whether it holds any answer, and the others that hold different ones.

    Besides names, `answers` may hold lines of the handout.
    """
    landmarks = {line for line in answers if line.count(" ") > 3}
    wanted = set(answers) - landmarks
    if landmarks:
        candidates = _for_this_set(candidates, landmarks, wanted)
    offered = {candidate.module: candidate.defined & wanted for candidate in candidates}

    def given(candidate: Candidate) -> set[str]:
        own = (candidate.defined | candidate.imported) & wanted
        return own.union(*(offered.get(module, ()) for module in candidate.included))

    def rank(candidate: Candidate) -> tuple[object, ...]:
        found, file = given(candidate), candidate.file
        by_content = not found, names.is_script(file.name), -len(found)
        likeness = len(candidate.lines & landmarks) if landmarks else 0
        return *by_content, -len(candidate.defined & wanted), -likeness, len(file.parts), file.parts

    chosen = min(candidates, key=rank)
    helpers = _helpers(chosen, candidates)
    rivals = [
        candidate
        for candidate in candidates
        if candidate.defined & wanted
        and candidate.statements != chosen.statements
        and candidate.file not in helpers
    ]
    return chosen, bool(given(chosen) or chosen.lines & landmarks), rivals


def _for_this_set(
    candidates: list[Candidate], landmarks: set[str], wanted: set[str]
) -> list[Candidate]:
    """All but those with few of the handout's lines, and fewer answers than its likest copy."""
    best = max(candidates, key=lambda candidate: len(candidate.lines & landmarks))
    lines, answers = len(best.lines & landmarks), len(best.defined & wanted)
    return [
        one
        for one in candidates
        if 2 * len(one.lines & landmarks) >= lines or 2 * len(one.defined & wanted) > answers
    ]


def _helpers(main: Candidate, candidates: list[Candidate]) -> set[File]:
    """The files that `main` loads, directly or through others."""
    unseen = defaultdict(list)
    for candidate in candidates:
        if candidate.module != main.module:
            unseen[candidate.module].append(candidate)
    reached = [main]
    for user in reached:
        for module in user.imported:
            found = unseen.pop(module, [])
            reached += (c for c in found if names.is_script(c.file.name) or module in user.included)
    return {candidate.file for candidate in reached}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
