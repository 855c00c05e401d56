"""Results to report on: an everyday one, and one in which every field is hostile."""

import base64
import io
from dataclasses import replace

import pytest
from PIL import Image

from grader.report import write_report
from grader.result import DISPLAY_TYPES, Check, Exercise, Failure, Output, Result, WrittenAnswer
from grader.submission import Cell, Flag


@pytest.fixture
def png():
    file = io.BytesIO()
    Image.new("RGB", (900, 300), "teal").save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


@pytest.fixture
def result(png):
    failure = Failure("Did you divide?", "risk([1, -1, 1], [1, 1, 1])", "17", "0.333")
    return Result(
        "student-017",
        "Stumps",
        "graded",
        max_score=4,
        fingerprint="0123456789abcdef",
        exercises=[
            Exercise("stump", [Check("Fits.", f"m={m}", 1 / 3, public=True) for m in (2, 5, 9)]),
            Exercise(
                "risk",
                [
                    Check("Is zero without mistakes.", "", 1.5, public=False),
                    Check("Is a fraction.", "", 1.5, public=False, failure=failure),
                ],
            ),
        ],
        written=[WrittenAnswer("Proof", 3, r"Since $x_i \le y_i$, we are done.")],
        cells=[Cell("markdown", "# Sheet 5"), Cell("code", "plot()\nprint('drawn')")],
        outputs={2: [Output("image/png", png), Output("stdout", "drawn\n")]},
    )


@pytest.fixture
def page(result, tmp_path):
    """The text of report.html for the everyday result with some fields changed."""

    def page(**changes):
        write_report(replace(result, **changes), tmp_path)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return page


@pytest.fixture(scope="session")
def everywhere():
    """A result with one text in every field that is text."""

    def everywhere(text, status="review"):
        failure = Failure(*[text] * 7)
        kinds = [*DISPLAY_TYPES, "stdout", "stderr", "error", "note", text]
        return Result(
            text[:300],
            text[:300],
            status,
            max_score=2,
            fingerprint=text[:64],
            exercises=[
                Exercise(
                    text[:300], [Check(text[:300], text[:300], 1, True, failure)] * 2, [text], text
                )
            ],
            written=[WrittenAnswer(text[:300], 1, text)],
            flags=[Flag(text, text)],
            notes=[text],
            cells=[Cell(kind, text) for kind in ("code", "markdown", "raw")],
            outputs={1: [Output(kind, text) for kind in kinds]},
        )

    return everywhere
