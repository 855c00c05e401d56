"""One synthetic student's notebook: the handout's cells, their answers and their experiments."""

from random import Random

from grader.submission import Cell

SETUP = "import numpy as np\nimport matplotlib.pyplot as plt"

QUESTIONS = {
    "stump_erm": r"""## Stumps

A stump predicts $s$ if $x \le t$ and $-s$ otherwise. Write `stump_erm(x, y)`, which returns
`(threshold, sign)` with the fewest mistakes, in $O(m^2)$ time.""",
    "stump_erm_multi": r"""## Stumps in $\mathbb{R}^p$

Write `stump_erm_multi(X, y)`, which returns a best `(axis, threshold, sign)` in $O(pm^2)$ time.""",
    "perceptron": r"""## The perceptron

Start from zero. While some point has $y_i(\langle w, x_i \rangle + b) \le 0$, update
$$w \leftarrow w + y_i x_i, \qquad b \leftarrow b + y_i.$$
Write `perceptron(X, y)`, which returns `(w, b, updates)`.""",
}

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

COST_ARGUMENTS = [
    r"Only $m + 1$ cuts and $2$ signs matter, and scoring one takes $O(m)$, so it is $O(m^2)$.",
    "Between two neighbouring points, all thresholds give the same labels.\n\n"
    r"That leaves $O(m)$ stumps to compare, which takes at most $O(m^2)$ steps.",
    r"It uses numpy, so it is $O(m)$.",
]

# The classes lie on either side of a line through the origin, so even a perceptron that has no
# bias stops on this sample.
DATA = """rng = np.random.default_rng({seed})
y = rng.choice([-1, 1], size={m})
X = rng.uniform(-1, 1, size=(len(y), 2)) + np.outer(y, [{shift}, 1.5])
x = X[:, 0]"""

TRIALS = {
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
}

PLOTS = [
    'plt.scatter(X[:, 0], X[:, 1], c=y, cmap="coolwarm")\nplt.title("My sample")\nplt.show()',
    "cuts = np.sort(x)\n"
    "plt.step(cuts, [np.mean(np.where(x <= t, -1, 1) != y) for t in cuts], where='post')\n"
    "plt.xlabel('threshold')\nplt.ylabel('training error');",
    "fig, ax = plt.subplots(figsize=(5, 3))\n"
    'ax.hist([x[y == -1], x[y == 1]], bins=6, label=["-1", "+1"])\nax.legend()',
]


def compose(name: str, answers: dict[str, str], random: Random) -> list[Cell]:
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
        cells += [Cell("markdown", QUESTIONS[exercise]), Cell("code", source)]
        if random.random() < 0.6:
            cells.append(Cell("code", random.choice(TRIALS[exercise])))
        if random.random() < 0.5:
            cells.append(Cell("markdown", random.choice(REMARKS[exercise])))
    return [*cells, Cell("markdown", f"**Answer (erm_cost):** {random.choice(COST_ARGUMENTS)}")]
