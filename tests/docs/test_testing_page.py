"""Each example of docs/testing.md passes on its solution, and fails on the blank handout."""

import re
from importlib.util import find_spec
from pathlib import Path

from grader.judge import Judge
from tests.judge.test_cells import write_problem
from tests.sets import scores

PAGE = Path(__file__).parents[2] / "docs/testing.md"


def test_the_examples(tmp_path):
    *cells, test_file = re.findall(r"```python\n(.*?)\n```", PAGE.read_text(), re.S)
    if not find_spec("torch"):  # which is too large to install for this
        cells = [cell for cell in cells if "torch" not in cell]
    files = {"hidden/held_out.csv": "x,y\n1,0\n2,0\n5,1\n6,1\n", "test_more.py": test_file}
    assignment = write_problem(tmp_path, *cells, files=files)
    with Judge(assignment) as judge:
        solved = judge.prove()
        blank = judge.grade(assignment.handout)
    assert len(solved) >= 9 and sum(len(exercise.checks) for exercise in solved) >= 16
    assert all(exercise.score == exercise.max_score > 0 for exercise in solved)
    assert (set(scores(blank).values()), blank.status) == ({0}, "graded")
