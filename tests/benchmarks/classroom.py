"""A seeded class of synthetic students, each with a notebook of their own and a known score."""

import argparse
import base64
import io
import json
import random
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template
from textwrap import dedent, indent

from tests.benchmarks.answers import NAMES, PROBLEMS, UNFINISHED, Problem

#: Points by exercise, by student.
Scores = dict[str, dict[str, float]]

#: The size of an untimed class that fills the bytecode, font and disk caches. It has a plot.
WARM_UP = 4

TITLE = "Risks, stumps, halfspaces and boxes"
INTRODUCTION = (
    f"# {TITLE}\n\nFill in the **four functions**, then try one on data of your own. "
    r"A sample is $S = ((x_1, y_1), \dots, (x_m, y_m))$ with labels in $\{-1, +1\}$."
)
#: The import cell that a released notebook opens with.
IMPORTS = "import matplotlib.pyplot as plt\nimport numpy as np"

SAMPLE = """
    rng = np.random.default_rng($seed)
    labels = rng.choice([-1, 1], size=$m)
    data = rng.normal(scale=$scale, size=($m, 2))
    data[:, 0] = labels * rng.uniform($margin, 3, size=$m)
    print("class sizes:", np.sum(labels == 1), np.sum(labels == -1))
"""
EXPERIMENTS = (
    'print("stump:", stump_erm(data[:, 0], labels))',
    '$w, $b, $updates = perceptron(data, labels)\nprint(f"{$updates} updates")\n$w, $b',
    "$low, $high = tightest_box(data, labels)\nnp.column_stack([$low, $high])",
)
PLOTS = (
    """
    plt.scatter(*data[labels == 1].T, color="tab:$colour", label="positive")
    plt.scatter(*data[labels == -1].T, color="black", marker="x", label="negative")
    plt.axvline(0, linestyle="--", color="grey")
    plt.xlabel("first feature")
    plt.ylabel("second feature")
    plt.title("My sample of $m points")
    plt.legend()
    plt.show()
    """,
    """
    sizes = np.arange(10, 10 * $m)
    fig, ax = plt.subplots(figsize=($width, 4))
    for d in (2, 3, 4):
        ax.plot(sizes, np.sqrt((d * np.log(sizes) + $scale) / sizes), label=f"d = {d}")
    ax.set(xlabel="sample size", ylabel="bound on the gap", title="Generalisation bound")
    ax.grid(alpha=0.3)
    ax.legend();
    """,
    """
    plt.figure(figsize=($width, 4))
    plt.hist(labels * data[:, 0], bins=10, color="tab:$colour", edgecolor="white")
    plt.xlabel("margin")
    plt.ylabel("points")
    plt.title("Margins, seed $seed")
    plt.tight_layout()
    plt.show()
    """,
)
REMARK = (
    r"I drew $$m = $m$$ points with a margin of $$\gamma \ge $margin$$, so the perceptron should "
    r"stop after about $$(R / $margin)^2$$ updates *at most*, whatever the order."
)


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    #: The exercise that this cell answers, if any.
    answers: str = ""
    metadata: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Student:
    name: str
    cells: list[Cell]
    expected: dict[str, float]


def make_class(size: int) -> list[Student]:
    """The same students every time; a smaller class is the start of a larger one."""
    return [make_student(number) for number in range(1, size + 1)]


def count(text: str) -> int:
    """A command-line number of notebooks or processes."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def check_scores(tool: str, scores: Scores, students: list[Student]) -> None:
    """Stop unless the tool gave every student the expected points for every exercise."""
    differences = [
        f"{student.name}: expected {student.expected}, got {scores.get(student.name)}"
        for student in students
        if scores.get(student.name) != student.expected
    ]
    if differences:
        heading = f"{tool} scored {len(differences)} of {len(students)} notebooks differently:"
        raise SystemExit("\n".join([heading, *differences[:10]]))


def make_student(number: int) -> Student:
    rng = random.Random(number)
    words = {role: rng.choice(names) for role, names in NAMES.items()} | {
        "seed": number,
        "m": rng.randint(30, 80),
        "scale": round(rng.uniform(0.5, 2), 2),
        "margin": round(rng.uniform(0.3, 1), 2),
        "width": rng.randint(5, 8),
        "colour": rng.choice(["blue", "orange", "green", "red", "purple"]),
    }
    answers, expected = {}, {}
    for problem in PROBLEMS:
        body, expected[problem.name] = pick_answer(problem, rng)
        answers[problem.name] = define(problem, fill(body, words))
        if rng.random() < 0.5:
            numbers = [round(rng.uniform(0.2, 0.95), 2) for _ in range(4)]
            trial = fill(problem.trial, {"numbers": numbers})
            answers[problem.name] += f"\n\n\n{problem.name}({trial})"
    cells = worksheet(answers)
    cells.append(Cell("code", f"{fill(SAMPLE, words)}\n{fill(rng.choice(EXPERIMENTS), words)}"))
    if number % 3 == 0:
        cells.append(Cell("code", fill(rng.choice(PLOTS), words)))
    cells.append(Cell("markdown", fill(REMARK, words)))
    return Student(f"student-{number:04}", cells, expected)


def pick_answer(problem: Problem, rng: random.Random) -> tuple[str, int]:
    """A function body and its points: 70% are right, 20% wrong and 10% unfinished."""
    kinds = (
        [(body, 2) for body in problem.right],
        problem.wrong,
        [(body, 0) for body in UNFINISHED],
    )
    (kind,) = rng.choices(kinds, weights=(7, 2, 1))
    return rng.choice(kind)


def solutions() -> dict[str, str]:
    """The instructor's answer to each exercise."""
    words = {role: names[0] for role, names in NAMES.items()}
    return {problem.name: define(problem, fill(problem.right[0], words)) for problem in PROBLEMS}


def worksheet(answers: dict[str, str]) -> list[Cell]:
    """The cells that were handed out, with these answers filled in."""
    cells = [Cell("markdown", INTRODUCTION), Cell("code", IMPORTS)]
    for problem in PROBLEMS:
        cells.append(Cell("markdown", f"## `{problem.name}` (2 points)\n\n{problem.text}"))
        cells.append(Cell("code", answers[problem.name], answers=problem.name))
    return cells


def fill(template: str, words: dict) -> str:
    return Template(dedent(template).strip()).substitute(words)


def define(problem: Problem, body: str) -> str:
    return f"def {problem.name}({problem.parameters}):\n{indent(body, '    ')}"


def write_notebook(path: Path, cells: list[Cell]) -> None:
    notebook = {
        "cells": [cell_json(cell, number) for number, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    write(path, json.dumps(notebook, indent=1))


def cell_json(cell: Cell, number: int) -> dict:
    fields = {
        "cell_type": cell.kind,
        "id": f"cell-{number}",
        "metadata": cell.metadata,
        "source": cell.source.splitlines(keepends=True),
    }
    if cell.kind == "code":
        fields |= {"execution_count": None, "outputs": [saved_plot()] * ("plt." in cell.source)}
    return fields


@cache
def saved_plot() -> dict:
    """An old figure, so that files weigh what real ones do. Every tool discards it and redraws."""
    from matplotlib.figure import Figure

    figure, png = Figure(), io.BytesIO()
    figure.subplots().plot([1 / size**0.5 for size in range(1, 100)], "o-")
    figure.savefig(png, format="png")
    image = base64.b64encode(png.getvalue()).decode()
    return {"output_type": "display_data", "metadata": {}, "data": {"image/png": image}}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
