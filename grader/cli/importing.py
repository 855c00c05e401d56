"""The command that makes problem sets from nbgrader's and otter's assignments."""

import shlex
from pathlib import Path
from textwrap import indent

from grader.cli.authoring import verify
from grader.errors import UserError
from grader.importing import nbgrader, otter
from grader.importing.draft import Draft
from grader.importing.trial import carry_over
from grader.importing.writing import BY_HAND

UNPROVEN = (
    "The set cannot be verified, as the source has no solutions. Its tests were only tried on a "
    "blank notebook: grade one that you know to be right before you rely on them."
)


def import_(peer: str, source: Path, out: Path) -> None:
    source.stat()
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty. Give --out a new folder.")
    drafts = (nbgrader if peer == "nbgrader" else otter).read(source)
    unsound = []
    for draft in drafts:
        folder = out / draft.name if len(drafts) > 1 else out
        carry_over(draft, folder)
        print(_summary(draft, folder), end="\n\n")
        try:
            verify(str(folder), mutate=False) if draft.has_solutions else print(UNPROVEN)
        except UserError as error:
            print(error)
            unsound.append(shlex.quote(str(folder)))
        print()
    if unsound:
        raise UserError(f"The import is written, but does not pass `grader verify {unsound[0]}`.")


def _summary(draft: Draft, folder: Path) -> str:
    left, count = [test for test in draft.tests if test.problem], len(draft.tests)
    lines = [
        f"Wrote {folder}. Tests carried over: {count - len(left)} of {count}.",
        *draft.notes,
        *[f"These are marked by hand, and {BY_HAND} has their code:"] * bool(left),
        *(indent(f"{test.name} ({test.points:g}), as {test.problem}.", "  ") for test in left),
    ]
    return "\n".join(lines)
