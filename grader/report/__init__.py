"""Results as files: report.html and results.json for each student, grades.csv for the class."""

from pathlib import Path

from grader.report.files import replacing
from grader.report.gradescope import results_json
from grader.report.table import write_grades
from grader.result import Marking, Result
from grader.submission import Cell

__all__ = ["clear_grades", "replacing", "report_html", "warm_up", "write_grades", "write_report"]


def report_html(result: Result, marking: Marking | None = None) -> bytes:
    from grader.report import page  # its libraries would slow down every command that shows none

    return page.report_html(result, marking)


def warm_up() -> None:
    """Import and compile all that a report needs, so that forked workers inherit it."""
    sample = "# a\n\n*b* **c** `d` [e](f) $x^2$ <br>\n\n- g\n\n1. h\n\n> i\n\n|j|\n|-|\n|k|"
    report_html(Result("", "", "graded", 0, "", cells=[Cell("markdown", sample)]))


def clear_grades(out: Path) -> None:
    """An interrupted batch must not leave an older table beside newer reports."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "grades.csv").unlink(missing_ok=True)


def write_report(result: Result, folder: Path) -> None:
    """Write report.html and results.json into `folder`, which is created if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.html").write_bytes(report_html(result))
    (folder / "results.json").write_bytes(results_json(result))
