"""What the synthetic students choose from: mostly the answers that problem set 5 declares."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from grader.assignment import Assignment
from grader.assignment.variants import Variant

#: Sources, by exercise and kind: "right", "wrong", "blank", or a rare one such as "missing".
Answers = dict[tuple[str, str], list[str]]

SIGNATURES = {
    "stump_realisable": "x, y",
    "stump_erm": "x, y",
    "stump_erm_multi": "X, y",
    "perceptron": "X, y",
    "perceptron_counterexample": "",
    "conjunction_erm": "X, y",
    "box_erm": "X, y",
}
UNTOUCHED = "# YOUR CODE HERE\n    raise NotImplementedError"
GIVEN_UP = {
    "stump_erm": "threshold, sign = 0.0, 1  # TODO: search\n    return threshold, sign",
    "stump_erm_multi": 'for axis in range(X.shape[1]):\n        print("axis", axis)',
    "perceptron": "w, b = np.zeros(X.shape[1]), 0  # TODO: the update loop\n    return w, b, 0",
}
MISSING_MODULE = "from my_stump_toolbox import best_stump\n\n    return best_stump(x, y)"
#: The declared answers that take long to grade, by words of their text and their exercise.
COSTLY = {("grows like m³", "stump_erm"), ("Whole arrays", "stump_erm_multi")}


def answers_to(ps5: Assignment) -> Answers:
    answers: Answers = defaultdict(list)
    for kind, variants in ("right", ps5.alternatives), ("wrong", ps5.mistakes):
        for variant in variants:
            for exercise, source in _functions(variant):
                is_costly = any(words in variant.text and exercise == own for words, own in COSTLY)
                answers[exercise, f"slow, {kind}" if is_costly else kind].append(source)
    for exercise, body in [*((name, UNTOUCHED) for name in SIGNATURES), *GIVEN_UP.items()]:
        answers[exercise, "blank"].append(_function(exercise, body))
    answers["stump_erm", "missing"] = [_function("stump_erm", MISSING_MODULE)]
    return dict(answers)


def _functions(variant: Variant) -> Iterator[tuple[str, str]]:
    lines = variant.source.splitlines()
    for node in ast.parse(variant.source).body:
        if isinstance(node, ast.FunctionDef) and node.name in SIGNATURES:
            yield node.name, "\n".join(lines[node.lineno - 1 : node.end_lineno])


def _function(exercise: str, body: str) -> str:
    return f"def {exercise}({SIGNATURES[exercise]}):\n    {body}"
