"""`grader export`. Only an autograder can be written without a course."""

from pathlib import Path

from grader.errors import UserError


def export(kind: str, subject: str | None, out: Path) -> None:
    if kind != "gradescope":
        from grader.cli import results

        results.export(kind=kind, subject=subject, out=out)
    elif subject:
        _autograder(subject, out)
    else:
        raise UserError("Say which set: grader export gradescope SET")


def _autograder(name: str, out: Path) -> None:
    from grader.assignment import load_assignment
    from grader.cli.authoring import proved
    from grader.gradescope.export import autograder_zip
    from grader.gradescope.memory import CONTAINER_MB, OVERHEAD_MB, fitted
    from grader.report import replacing

    assignment = fitted(load_assignment(name))
    path = out / f"{assignment.folder.name}-autograder.zip"
    if path.resolve().is_relative_to(assignment.folder):
        raise UserError(f"{out} is inside the set, which is packed whole. Give another --out.")
    with proved(assignment, "Nothing was exported.") as proof:
        points = proof.judge.max_score
    with replacing(path, is_private=True) as file:
        file.write(autograder_zip(assignment, points))
    print(f"\nWrote {path}, WITH THE SOLUTIONS. In Gradescope, set:")
    print(f"  Autograder points: {points:g}")
    if (memory := assignment.limits.memory_mb + OVERHEAD_MB) > CONTAINER_MB:
        print(
            f"  Container memory: at least {memory} MB, as the set asks for more than the default"
        )
    for question, worth in assignment.written.items():
        print(f"  A manually graded question for {question}: {worth:g}")
