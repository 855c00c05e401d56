"""Results as files: report.html and results.json for each student, grades.csv for the class."""

from pathlib import Path

from grader.report.files import replacing
from grader.report.gradescope import results_json
from grader.report.page import report_html, warm_up
from grader.report.table import write_grades
from grader.result import Result

__all__ = ["clear_grades", "replacing", "report_html", "warm_up", "write_grades", "write_report"]


def clear_grades(out: Path) -> None:
    """An interrupted batch must not leave an older table beside newer reports."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "grades.csv").unlink(missing_ok=True)


def write_report(result: Result, folder: Path) -> None:
    """Write report.html and results.json into `folder`, which is created if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.html").write_bytes(report_html(result))
    (folder / "results.json").write_bytes(results_json(result))
