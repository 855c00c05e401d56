"""How one notebook is read as a set."""

import nbformat
import pytest
from nbformat import v4

from grader.assignment import load_assignment
from grader.errors import UserError
from grader.judge.places import Places
from grader.submission import Cell

ANSWER = (
    "def double(x):\n    x = int(x)\n    ### begin solution\n    return 2 * x\n    # END SOLUTION"
)
CELLS = [
    "text: Welcome.\n\n## Doubling {#double}\n\nDouble it.",
    "xs = [1, 2]",
    ANSWER,
    '# TEST double: 1 point, public\n"""It doubles 2."""\nassert double(2) == 4',
    "# TEST double: 2.5 points\nassert double(7) == 14",
    "text: ## Why {#why}\n\nSay why.\n\n## The end",
]
SETTINGS = 'title = "T"\n[exercises.why]\nanswer = "Because."\nrubric = {Right = 1}'


def written(folder, cells, settings=SETTINGS, **files):
    made = [
        v4.new_markdown_cell(text[6:]) if text.startswith("text: ") else v4.new_code_cell(text)
        for text in cells
    ]
    nbformat.write(v4.new_notebook(cells=made), folder / "problem.ipynb")
    (folder / "assignment.toml").write_text(settings)
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return load_assignment(folder)


def test_each_cell_has_its_role(tmp_path):
    assignment = written(tmp_path, CELLS)
    assert [cell.source for cell in assignment.handout.cells] == [
        "Welcome.",
        "## Doubling\n\nDouble it.",
        "xs = [1, 2]",
        "def double(x):\n    x = int(x)\n    # Your code here.\n    raise NotImplementedError",
        '"""It doubles 2."""\nassert double(2) == 4',
        "",
        "## Why\n\nSay why.",
        "**Answer (why):**\n\n*Write your answer here.*",
        "## The end",
    ]
    public, hidden = (slot.test for slot in assignment.slots if slot.test)
    assert (public.points, public.public, public.title) == (1, True, "It doubles 2.")
    assert (hidden.exercise, hidden.points, hidden.source) == ("double", 2.5, CELLS[4])
    solved = [cell.source for cell in assignment.solutions.cells]
    assert solved[3] == "def double(x):\n    x = int(x)\n    return 2 * x"
    assert solved[7] == "**Answer (why):**\n\nBecause."


def test_a_hidden_test_runs_after_the_cells_that_a_student_added(tmp_path):
    slots = written(tmp_path, CELLS).slots
    cells = [slot.cell for slot in slots if slot.is_released]
    cells[5:6] = (
        Cell("code", ""),
        Cell("code", "x = 1"),
        Cell("markdown", "## Why (1 point)\nSay why."),
    )
    places = Places(slots, cells)
    assert (places.before(4), places.before(5)) == (5, 8)


def test_ordinary_comments_are_no_markers(tmp_path):
    cells = ["text: ### Test error: 3 points", "# Test data: 200 points\n# start solver\nn = 200"]
    slots = written(tmp_path, [*CELLS, *cells]).slots
    assert [slot.cell.source for slot in slots[-2:]] == [cells[0][6:], cells[1]]


def test_only_code_counts_in_the_fingerprint(tmp_path):
    first = written(tmp_path, CELLS).fingerprint
    assert written(tmp_path, ["text: Hello.", *CELLS]).fingerprint == first
    for number in range(1, 5):
        edited = [*CELLS[:number], CELLS[number] + "\npass", *CELLS[number + 1 :]]
        assert written(tmp_path, edited).fingerprint != first


def test_modules_are_filled_in_given_or_kept(tmp_path):
    files = {"model": f"import tools\n{ANSWER}", "tools": "a = 1", "checks": "b = 2"}
    cells = ["import model", "# TEST double: 1 point\nimport checks"]
    assignment = written(tmp_path, cells, 'title = "T"', **files)
    assert list(assignment.modules) == ["model.py"]
    assert b"2 * x" not in assignment.handout.files["model.py"]
    assert b"2 * x" in assignment.solutions.files["model.py"]
    assert list(assignment.data) == ["tools.py"]


@pytest.mark.parametrize(
    "cell, line, complaint",
    [
        ("a = 1\n# BEGIN SOLUTION\nb = 2", 2, "END SOLUTION` closes"),
        ("b = 2\n# END SOLUTION", 2, "BEGIN SOLUTION` comes before"),
        ("# BEGIN SOLUTOIN\nb = 2\n# END SOLUTOIN", 1, "looks like a marker"),
        ("# START SOLUTION\nb = 2", 1, "looks like a marker"),
        ("b = 2  # SOLUTION", 1, "looks like a marker"),
        ("# TEST double 2 points\nassert 1", 1, "looks like a test's header"),
        ("# test double: 2 points\nassert 1", 1, "looks like a test's header"),
        ("# TEST double: 2\nassert 1", 1, "looks like a test's header"),
        ("# TEST double: 2 points, pubilc\nassert 1", 1, "looks like a test's header"),
        ("import os\n# TEST double: 2 points", 2, "first line"),
        ("### BEGIN HIDDEN TESTS\nassert 1\n### END HIDDEN TESTS", 1, "not in a test's cell"),
        ("text: # TEST double: 2 points\nassert 1", 1, "in a text cell"),
        ("text: Again\n\n# Doubling {#double}", 3, "has a heading already"),
    ],
)
def test_a_slip_that_would_release_a_secret_is_refused(tmp_path, cell, line, complaint):
    with pytest.raises(UserError, match=f"problem.ipynb, cell 7, line {line}: .*{complaint}"):
        written(tmp_path, [*CELLS, cell])
