"""Where a written answer begins and ends, and when it is surely blank."""

import nbformat
import pytest

from grader.assignment import load_assignment
from grader.judge.written import PLACEHOLDER, doubt_blanks, written_answers
from grader.result import Output, Result, WrittenAnswer
from grader.submission import Cell
from tests.sets import SETTINGS, TESTS, write_set

PROBLEM = "## Order {#why}\n\nWhy is the order frée?\n### In general\n# Part two\n\nRead on."
QUESTION = Cell("markdown", "## Order (1 point)\n\nWhy is the order frée?\n### In general")
MARKER = Cell("markdown", f"**Answer (why):**\n\n{PLACEHOLDER}")
PART_TWO = Cell("markdown", "# Part two\n\nRead on.")
NEXT = Cell("markdown", "## Total (2.5 points)\n\nAdd them.")
PLOT = Cell("code", "plt.plot(x)")


@pytest.fixture(params=["md", "py", "ipynb"])
def answer_in(request, tmp_path):
    write_set(tmp_path, TESTS, SETTINGS + "\n[exercises.why]\nrubric = {a = 1}")
    as_notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(PROBLEM)])
    texts = {
        "md": PROBLEM,
        "py": "# %% [markdown]\n# " + PROBLEM.replace("\n", "\n# "),
        "ipynb": nbformat.writes(as_notebook),
    }
    (tmp_path / f"problem.{request.param}").write_text(texts[request.param])

    def find(*cells):
        plots = {n: [Output("image/png", "")] for n, cell in enumerate(cells, 1) if cell == PLOT}
        result = Result("", "", "graded", 0, "", cells=list(cells), outputs=plots)
        return written_answers(load_assignment(tmp_path), result)[0][0]

    return find


@pytest.mark.parametrize("end", [[], [PART_TWO, PLOT], [NEXT, PLOT]])
def test_an_answer_has_all_its_cells_and_none_of_the_next_part(answer_in, end):
    first, last = Cell("markdown", "**Answer (why):** So."), Cell("markdown", "# Proof\nDone.")
    answer = answer_in(QUESTION, first, PLOT, Cell("code", " "), last, *end)
    assert answer.text == "So.\n\n```python\nplt.plot(x)\n```\n\n# Proof\nDone."
    assert answer.code_ends == {3: answer.text.index("\n\n# Proof")}
    assert (answer.nearby, answer.is_surely_blank) == ([], False)
    assert answer_in(QUESTION, Cell("code", "x = 1"), MARKER, *end).is_surely_blank


def test_cells_that_an_editor_has_merged_are_told_apart(answer_in):
    merged = "\n\n".join(cell.source for cell in (QUESTION, MARKER, NEXT))
    assert answer_in(Cell("markdown", merged)).is_surely_blank
    assert answer_in(Cell("markdown", merged.replace(PLACEHOLDER, "So."))).text == "So."


def test_a_plot_alone_is_an_answer(answer_in):
    answer = answer_in(QUESTION, MARKER, PLOT, NEXT)
    assert answer.text and list(answer.code_ends) == [3] and not answer.is_surely_blank


@pytest.mark.parametrize(
    "above",
    [
        [QUESTION, PLOT],
        [QUESTION, Cell("markdown", "Why")],
        [QUESTION, Cell("code", "# It commutes.")],
        [QUESTION, Cell("code", "x = 1  # as it commutes")],
        [QUESTION, Cell("code", '"""It commutes."""')],
        [QUESTION, Cell("code", 'print("It commutes.")')],
        [QUESTION, Cell("code", "Because addition commutes.")],
        [Cell("markdown", f"{QUESTION.source}\n\nIt commutes.")],
    ],
)
def test_what_stands_above_the_marker_may_be_the_answer(answer_in, above):
    answer = answer_in(*above, MARKER, NEXT)
    assert (answer.text, answer.nearby, answer.is_surely_blank) == ("", [len(above)], False)


@pytest.mark.parametrize("text", ["Answer (a): So.", "### In general\nSo.", QUESTION.source])
def test_what_only_looks_like_the_next_part_belongs_to_the_answer(answer_in, text):
    assert answer_in(QUESTION, MARKER, Cell("markdown", text), NEXT).text == text


def test_words_under_a_heading_of_the_problem_text_may_be_the_answer(answer_in):
    answer = answer_in(QUESTION, MARKER, Cell("markdown", "# Part two\nIt commutes."), NEXT)
    assert (answer.nearby, answer.is_surely_blank) == ([3], False)


@pytest.mark.parametrize(("file", "is_sure"), [("a.py", True), ("data/a", True), ("a.tex", False)])
def test_a_file_of_the_students_own_may_hold_the_answer(tmp_path, file, is_sure):
    assignment = load_assignment(write_set(tmp_path, TESTS, SETTINGS, {"data/a": "1"}))
    blank = WrittenAnswer("why", 1, "", is_surely_blank=True)
    doubt_blanks(result := Result("", "", "graded", 0, "", written=[blank]), [file], assignment)
    assert result.written[0].is_surely_blank == is_sure
