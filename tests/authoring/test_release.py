"""What students get, and what the tutorial gets."""

import ast

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from grader.assignment import load_assignment
from grader.cli import main
from grader.intake import find_sources, read_submission
from grader.judge import Judge

MODEL = '''
import functools
from reference.scale import Factor, scale as rescale

class Model:
    """Multiplies.

    Method: one call of `rescale`,
    with the factor.

    Cost: O(1).

    >>> Model(2).predict(3)
    6
    """
    def __init__(self, factor: Factor = 2) -> None:
        self.factor = self._checked(factor)
    def _checked(self, factor):
        return float(factor)
    @functools.cache
    def predict(self, x, /, *rest, exact: bool = True):
        r"""$\\theta x$, or "nothing" """
        return rescale(x, self.factor)
'''


def release(tmp_path, *options, name="risk", out="out"):
    assert main(["release", name, "--out", out, *options]) == 0
    notebook = nbformat.read(tmp_path / out / f"{name.rpartition('/')[2]}.ipynb", 4)
    nbformat.validate(notebook)
    return notebook


def text_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells)


def test_both_notebooks_run_in_jupyter_with_their_data(edit, tmp_path):
    edit("data/more/sample.csv", "1,2")
    edit(
        "problem.md", "```python\nplt.plot(np.loadtxt('data/more/sample.csv', delimiter=','));\n```"
    )
    for options, errors in [((), ["NotImplementedError"]), (["--solutions"], [])]:
        notebook = release(tmp_path, *options, out=(out := f"out{len(options)}"))
        NotebookClient(notebook, resources={"metadata": {"path": out}}).execute()
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert [output.ename for output in outputs if output.output_type == "error"] == errors
        assert "image/png" in outputs[-1].data


def test_the_text_gives_the_same_bytes_each_time_and_in_each_format(folder, tmp_path):
    def released():
        release(tmp_path)
        return (tmp_path / "out/risk.ipynb").read_bytes()

    first, text = released(), jupytext.read(folder / "problem.md")
    assert released() == first
    for name, form in ("problem.ipynb", "ipynb"), ("problem.py", "py:percent"):
        next(folder.glob("problem.*")).unlink()
        jupytext.write(text, folder / name, fmt=form)
        assert released() == first


@pytest.mark.parametrize("exercise", ["empirical_risk", "why_optimistic"])
@pytest.mark.parametrize("use", ["practice", "dropped"])
def test_one_setting_drops_an_exercise_or_makes_it_practice(edit, tmp_path, exercise, use):
    edit("assignment.toml", "points = 8\nseed =", "seed =")
    if exercise == "empirical_risk":
        edit("assignment.toml", "[exercises.empirical_risk]")
    edit("assignment.toml", f'[exercises.{exercise}]\nuse = "{use}"', f"[exercises.{exercise}]")
    text = text_of(release(tmp_path))
    assert (exercise in text, "(practice, no points)" in text) == (use == "practice",) * 2
    assert f"{4 if exercise == 'empirical_risk' else 6} points in all" in text
    release(tmp_path, "--solutions", out="worked")
    with Judge(load_assignment("risk")) as judge:
        result = judge.grade(read_submission(*find_sources([tmp_path / "worked"]), judge.answers))
    points = 2 if exercise == "empirical_risk" else 6
    assert (result.status, result.score, result.max_score) == ("graded", points, points)
    assert len(result.written) == (exercise == "empirical_risk")


def test_a_solution_from_the_courses_library_gives_a_stub_and_a_whole_worked_cell(tmp_path, folder):
    (tmp_path / "course.toml").touch()
    assert main(["new", "models"]) == 0
    own = tmp_path / "assignments/models"
    for path in own.glob("*.*"):
        path.unlink()
    (tmp_path / "reference").mkdir()
    for path, text in {
        tmp_path / "reference/__init__.py": "",
        tmp_path / "reference/scale.py": "Factor = float\nUNITS = []\nUNITS.append(1)\n"
        "def unused(): return 'not needed'\ndef scale(x, by): return UNITS[0] * x * by",
        tmp_path / "reference/models.py": MODEL,
        own / "solutions.py": "from reference.models import *",
        own / "assignment.toml": "title = 'Models'",
        own / "test_model.py": "import pytest\n@pytest.mark.exercise('model')\n"
        "def test_model(student): assert student.Model(3).predict(2) == 6",
    }.items():
        path.write_text(text)
    stub = release(tmp_path, name="models").cells[-1].source
    (model,) = ast.parse(stub).body
    assert ast.get_docstring(model) == "Multiplies."
    assert [line.strip() for line in stub.splitlines() if "def " in line] == [
        "def __init__(self, factor=2):",
        "def predict(self, x, /, *rest, exact=True):",
    ]
    assert ast.get_docstring(model.body[-1]).strip() == r'$\theta x$, or "nothing"'
    worked = text_of(release(tmp_path, "--solutions", name="models", out="worked"))
    assert "UNITS.append(1)" in worked and "reference" not in worked and "unused" not in worked


def test_pictures_travel_inside_the_notebook_and_code_is_not_read_as_a_heading(edit, tmp_path):
    edit("coin.svg", "<svg/>")
    edit("problem.md", "![A coin](coin.svg)\n\n```text\n# not a heading {#nothing}\n```")
    text = text_of(release(tmp_path))
    assert "![A coin](data:image/svg+xml;base64," in text and "{#nothing}" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("new risk", "exists already"), ("release risk --out risk", "a folder of its own")],
)
def test_nothing_is_overwritten_or_mixed_up(folder, capsys, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(arguments.split()) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_solutions_never_replace_the_handout_and_stale_data_is_not_left_in(edit, tmp_path, capsys):
    edit("data/answers.csv", "1")
    edit("data/.ipynb_checkpoints/old.csv", "1")
    handout = release(tmp_path)
    assert [path.name for path in (tmp_path / "out/data").iterdir()] == ["answers.csv"]
    assert main(["release", "risk", "--out", "out", "--solutions"]) == 1
    assert nbformat.read(tmp_path / "out/risk.ipynb", 4) == handout
    (tmp_path / "risk/data/answers.csv").unlink()
    assert main(["release", "risk", "--out", "out"]) == 1
    assert "answers.csv is not part of the set's data" in capsys.readouterr().err


def test_a_stub_filled_in_rightly_earns_its_points(edit, tmp_path):
    solution = """
from dataclasses import dataclass
from math import *
import math
SCALE = 2
np.random.seed(0)
@dataclass
class Box:
    low: float
    high: float = 1
    def width(self, scale=SCALE, base=math.e):
        return scale * fabs(self.high - self.low)"""
    edit("solutions.py", solution)
    edit("problem.md", "## Boxes {#Box}")
    edit(
        "test_answers.py",
        "@pytest.mark.exercise('Box')\ndef test_box(student): assert student.Box(0).width() > 1",
    )
    notebook = release(tmp_path)
    stub = notebook.cells[-1]
    stub.source = stub.source.replace(
        "raise NotImplementedError", "return scale * (self.high - self.low)"
    )
    nbformat.write(notebook, tmp_path / "out/risk.ipynb")
    with Judge(load_assignment("risk")) as judge:
        result = judge.grade(read_submission(*find_sources([tmp_path / "out"]), judge.answers))
    assert (result.exercises[-1].name, result.score) == ("Box", 1)


def test_what_the_author_kept_private_or_dropped_is_not_released(folder, edit, tmp_path):
    text = (folder / "problem.md").read_text()
    (folder / "problem.md").write_text(f"---\nreviewer: private\n---\n\n{text}")
    edit("problem.md", "<!-- private -->\n\n```bash\nfalse\n```")
    edit("problem.md", '```python tags=["solution"]\nprivate = 1\n```')
    edit(
        "problem.md",
        "### The best constant {#best_constant}",
        "## The best constant {#best_constant}",
    )
    edit("problem.md", "### More on private coins\n\n## Too good", "## Too good")
    edit("assignment.toml", "[exercises.coin_risk]\nuse = 'dropped'")
    text = text_of(release(tmp_path))
    assert "private" not in text and "best_constant" in text and "```bash" in text
