"""Who answers what, and how they hand it in."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from grader.demo import packaging
from grader.demo.notebook import compose
from grader.demo.variants import EXERCISES, Variant, variants
from grader.result import Status

# The mishaps that befall one student each, by that student's number.
UNREADABLE = {7: packaging.renamed_pdf, 18: packaging.cut_off}
RARE_ANSWERS = {
    11: ("stump_erm", "missing"),
    14: ("stump_erm", "slow"),
    23: ("perceptron", "endless"),
}


@dataclass(frozen=True)
class Expected:
    status: Status
    #: The exercises that earn all their points. Each of the others earns less.
    full_marks: frozenset[str]


def write_class(folder: Path, size: int = 200) -> dict[str, Expected]:
    """Write `size` submissions into `folder`, the same on every run, and say how each should do.

    A class of 32 has every kind of packaging and mishap.
    """
    expected = {}
    for number in range(1, size + 1):
        name = f"student-{number:03}"
        random = Random(name)
        answers = _answers(number, random)
        cells = compose(name, {key: answer.source for key, answer in answers.items()}, random)
        for path, content in _packaging(number)(name, cells).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        expected[name] = _expected(number, answers)
    return expected


def _answers(number: int, random: Random) -> dict[str, Variant]:
    skill = random.uniform(0.35, 1)
    odds = {"right": skill, "wrong": 0.8 * (1 - skill), "blank": 0.2 * (1 - skill)}
    kinds = dict(zip(EXERCISES, random.choices([*odds], [*odds.values()], k=3), strict=True))
    if number in RARE_ANSWERS:
        exercise, kind = RARE_ANSWERS[number]
        kinds[exercise] = kind
    return {
        exercise: random.choice([answer for answer in variants(exercise) if answer.kind == kind])
        for exercise, kind in kinds.items()
    }


def _packaging(number: int) -> packaging.Packaging:
    if number % 4 == 0:
        return packaging.HARMLESS[number // 4 % len(packaging.HARMLESS)]
    return UNREADABLE.get(number, packaging.plain)


def _expected(number: int, answers: dict[str, Variant]) -> Expected:
    if number in UNREADABLE:
        return Expected("unreadable", frozenset())
    needs_module = any(answer.kind == "missing" for answer in answers.values())
    right = frozenset(exercise for exercise, answer in answers.items() if answer.kind == "right")
    return Expected("review" if needs_module else "graded", right)
