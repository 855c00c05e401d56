"""What the service asks of workers. Each gets a proven judge, and touches no database."""

import io
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.batch.tasks import Grading
from grader.course.runs import columns, storable
from grader.result import Result

if TYPE_CHECKING:
    from grader.authoring.notebooks import Notebooks
    from grader.judge import Judge


@dataclass(frozen=True)
class Outline:
    """Enough of a version of a set to record that a submission got no score."""

    unscored: Result
    max_scores: dict[str, float]


def outline(judge: "Judge") -> Outline:
    return Outline(judge.unscored("", "error"), judge.max_scores)


def linger(judge: "Judge") -> None:
    """For long enough that the same call, made just after, goes to another worker."""
    time.sleep(0.05)


def run_of(grading: Grading, judge: "Judge") -> dict[str, Any]:
    return columns(grading(judge), judge.max_scores)


def notebooks(judge: "Judge") -> "Notebooks | None":
    from grader.authoring.notebooks import build_notebooks

    solutions = judge.assignment.solutions
    return build_notebooks(judge, solutions, judge.prove()) if solutions else None


def verify(judge: "Judge") -> tuple[list[tuple[str, list[str]]], dict[str, Any] | None]:
    """Each claim with its problems and, if there are none, the fields of a Release."""
    from grader.authoring.verify import Proof
    from grader.batch.bench import as_in_course

    def tell(claim: str, problems: list[str]) -> None:
        claims.append((claim, [storable(as_in_course(problem, judge)) for problem in problems]))

    claims: list[tuple[str, list[str]]] = []
    if (proof := Proof(judge, judge.zygote)).problems(tell):
        return claims, None
    name, handout = _download(judge, proof.notebooks, is_worked=False)
    _, worked = _download(judge, proof.notebooks, is_worked=True)
    fingerprint = judge.assignment.fingerprint
    return claims, {
        "fingerprint": fingerprint,
        "file_name": name,
        "handout": handout,
        "worked": worked,
    }


def _download(judge: "Judge", both: "Notebooks", is_worked: bool) -> tuple[str, bytes]:
    from grader.authoring.release import write_release

    assignment, cells = judge.assignment, both.worked if is_worked else both.handout
    with tempfile.TemporaryDirectory(dir=judge.zygote.home) as folder:
        path = write_release(assignment, cells, Path(folder), is_worked)
        notebook = path.read_bytes()
    if not assignment.data:
        return path.name, notebook
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {path.name: notebook, **assignment.data}.items():
            archive.writestr(name, content)
    return f"{path.stem}.zip", packed.getvalue()
