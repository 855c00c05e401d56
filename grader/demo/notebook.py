"""One synthetic student's notebook: the handout's cells, their answers and their experiments."""

import re
from random import Random

from grader.assignment import Assignment
from grader.submission import Cell

SETUP = "import numpy as np\nimport matplotlib.pyplot as plt"
#: An exercise's heading and name, and its text as far as its first list or check.
QUESTION = re.compile(r"^(## [^\n]*) \{#(\w+)\}(.*?)(?=^- |^```|^## |\Z)", re.M | re.S)

REMARKS = {
    "stump_erm": [
        r"We minimise $$L_S(h) = \frac{1}{m} \sum_{i=1}^m \mathbf{1}[h(x_i) \ne y_i].$$",
        r"**Why it learns:** $\mathrm{VCdim} = 2 < \infty$, so any ERM is an agnostic PAC learner.",
    ],
    "stump_erm_multi": [
        r"There are at most $2pm$ labellings, so shattering $d$ points needs $2^d \le 2pd$.",
        "My plan:\n\n1. find the best stump on each axis\n2. keep the best of those $p$",
    ],
    "perceptron": [
        r"After $T$ updates, $T \le \langle v^*, v \rangle \le B \sqrt{T (R^2 + 1)}$.",
        r"The bias is one more weight, for the feature $1$ in $\tilde{x} = (x, 1)$.",
        "*Not sure* what happens if the data is not separable.",
    ],
}

WRITTEN = {
    "erm_cost": [
        r"Only $m + 1$ cuts and $2$ signs matter, and scoring one takes $O(m)$, so it is $O(m^2)$.",
        "Between two neighbouring points, all thresholds give the same labels.\n\n"
        r"That leaves $O(m)$ stumps to compare, which takes at most $O(m^2)$ steps.",
        r"It uses numpy, so it is $O(m)$.",
    ],
    "perceptron_bound_proof": [
        r"Let $v = (w, b)$. An update adds at least $1$ to $v^* \cdot v$, and at most $R^2 + 1$ to "
        r"$\|v\|^2$, where the $1$ comes from the bias. So $T \le B \sqrt{T (R^2 + 1)}$.",
        "Each update corrects a point, so the perceptron must stop.",
    ],
    "which_are_efficient": [
        r"Without noise, both take $O(mp)$ for polynomial $m$. With noise there are $m^{2p}$ boxes "
        r"to try, which is polynomial only for fixed $p$.",
        "All three have a finite VC dimension, so all three are efficient.",
    ],
}

# The classes lie on either side of a line through the origin, so even a perceptron that has no
# bias stops on this sample.
DATA = """rng = np.random.default_rng({seed})
y = rng.choice([-1, 1], size={m})
X = rng.uniform(-1, 1, size=(len(y), 2)) + np.outer(y, [{shift}, 1.5])
x = X[:, 0]"""

TRIALS = {
    "stump_realisable": ["stump_realisable(x, np.where(x <= x.mean(), 1, -1))"],
    "stump_erm": [
        "stump_erm(x, y)",
        "t, s = stump_erm(x, y)\n"
        'print(f"training error: {np.mean(np.where(x <= t, s, -s) != y):.1%}")',
    ],
    "stump_erm_multi": [
        "print(stump_erm_multi(X, y))",
        'for m in (4, 8, 12):\n    print(m, "points:", stump_erm_multi(X[:m], y[:m]))',
    ],
    "perceptron": [
        'w, b, updates = perceptron(X, y)\nprint("w =", w, "b =", b, "after", updates, "updates")',
        "w, b, _ = perceptron(X, y)\ny * (X @ w + b)",
    ],
    "conjunction_erm": ["conjunction_erm(np.array([[1, 0], [0, 1]]), np.array([1, -1]))"],
    "box_erm": ['print("low, high:", box_erm(X[:5], y[:5]))'],
}

PLOTS = [
    'plt.scatter(X[:, 0], X[:, 1], c=y, cmap="coolwarm")\nplt.title("My sample")\nplt.show()',
    "cuts = np.sort(x)\n"
    "plt.step(cuts, [np.mean(np.where(x <= t, -1, 1) != y) for t in cuts], where='post')\n"
    "plt.xlabel('threshold')\nplt.ylabel('training error');",
    "fig, ax = plt.subplots(figsize=(5, 3))\n"
    'ax.hist([x[y == -1], x[y == 1]], bins=6, label=["-1", "+1"])\nax.legend()',
]


def questions_of(ps5: Assignment) -> dict[str, str]:
    found = QUESTION.findall((ps5.folder / "problem.md").read_text("utf-8"))
    return {name: (heading + text).strip() for heading, name, text in found}


def compose(
    name: str, questions: dict[str, str], answers: dict[str, str], random: Random
) -> list[Cell]:
    data = DATA.format(
        seed=random.randrange(10_000), m=random.randint(12, 30), shift=random.randint(3, 9) / 10
    )
    cells = [
        Cell("markdown", f"# Problem set 5: Efficient learners\n\nHanded in by {name}"),
        Cell("code", SETUP),
        Cell("code", data),
    ]
    if random.random() < 1 / 3:
        cells.append(Cell("code", random.choice(PLOTS)))
    for exercise, source in answers.items():
        cells += [Cell("markdown", questions[exercise]), Cell("code", source)]
        if exercise in TRIALS and random.random() < 0.6:
            cells.append(Cell("code", random.choice(TRIALS[exercise])))
        if exercise in REMARKS and random.random() < 0.5:
            cells.append(Cell("markdown", random.choice(REMARKS[exercise])))
    for exercise, texts in WRITTEN.items():
        cells.append(Cell("markdown", f"**Answer ({exercise}):** {random.choice(texts)}"))
    return cells
