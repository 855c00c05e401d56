"""The commands for writing a problem set."""

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from grader.assignment import Assignment, load_assignment
from grader.authoring.new import new_set
from grader.errors import UserError

if TYPE_CHECKING:
    from grader.authoring.verify import Proof

UNCONFINED = "This machine cannot confine code, so the set's own code runs unconfined.\n"


def new(name: str) -> None:
    folder = shlex.quote(str(new_set(name)))
    print(
        f"Made {folder}, a working set to edit. Start with problem.md and solutions.py, then:\n"
        f"  pytest {folder}\n  grader verify {folder}\n  grader release {folder} --out handout"
    )


def verify(name: str, mutate: bool) -> None:
    with proved(load_assignment(name), "Correct the set and verify it again.") as proof:
        if mutate:
            _list_survivors(proof)
    print("\nThe set is sound.")


def release(name: str, out: Path, solutions: bool) -> None:
    from grader.authoring.release import check_destination, write_release

    assignment = load_assignment(name)
    check_destination(assignment, out, is_worked=solutions)
    with proved(assignment, "Nothing was released.") as proof:
        cells = proof.notebooks.worked if solutions else proof.notebooks.handout
    path = write_release(assignment, cells, out, is_worked=solutions)
    data = f" and {out / 'data'}" if assignment.data else ""
    print(f"\nWrote {path}{data}, {'WITH THE SOLUTIONS' if solutions else 'for the students'}.")


@contextlib.contextmanager
def proved(assignment: Assignment, otherwise: str) -> Iterator["Proof"]:
    def tell(claim: str, problems: list[str]) -> None:
        print("FAILED" if problems else "ok    ", claim, flush=True)
        for problem in problems:
            print(indent(problem, " " * 9))

    with assignment.start_zygote(trusted=True) as zygote:
        from grader.authoring.verify import Proof
        from grader.judge import Judge

        with Judge(assignment, zygote) as judge:
            proof = Proof(judge, zygote)
            print(f"{UNCONFINED * (not zygote.is_confined)}{assignment.title}\n")
            if count := len(proof.problems(tell)):
                raise UserError(f"{count} problem{'s' * (count > 1)} found. {otherwise}")
            yield proof


def _list_survivors(proof: "Proof") -> None:
    from tqdm import tqdm

    from grader.authoring.mutation import mutants

    tried = mutants(proof.judge, proof.notebooks)
    progress = tqdm(tried, unit=" mutants", leave=False, disable=None)
    survivors = [mutant for mutant in progress if mutant.keeps_full_marks(proof.judge)]
    print(f"\n{len(survivors)} of {len(tried)} mutants of the solutions keep full marks.")
    if survivors:
        print("Each is either right too, or shows a case that no test has:")
    for mutant in survivors:
        print(f"  {mutant.place}: {mutant.before}  ->  {mutant.after}")
