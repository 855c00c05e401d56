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
    from grader.gradescope.memory import CONTAINER_MB, OVERHEAD_MB, SECONDS, endless_seconds, fitted
    from grader.report import replacing

    assignment = fitted(load_assignment(name))
    path = out / f"{assignment.folder.name}-autograder.zip"
    if path.resolve().is_relative_to(assignment.folder):
        raise UserError(f"{out} is inside the set, which is packed whole. Give another --out.")
    with proved(assignment, "Nothing was exported.") as proof:
        points, exercises = proof.judge.max_score, len(proof.judge.max_scores)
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
    print(f"There, a cell or a call may take {assignment.limits.cell_seconds:g} s of CPU time.")
    if (seconds := endless_seconds(assignment.limits, exercises)) > SECONDS:
        print(
            f"Warning: endless loops can take {seconds:.0f} s there, and work that passes "
            f"{SECONDS} s is not graded. Lower `cell_seconds` under [limits], or raise both "
            "Gradescope's timeout and `seconds` in the zip's run_autograder."
        )
