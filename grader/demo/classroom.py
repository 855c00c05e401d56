"""Who answers what, and how they hand it in."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from grader.assignment import installed, load_assignment
from grader.demo import packaging
from grader.demo.answers import SIGNATURES, answers_to
from grader.demo.notebook import compose, questions_of
from grader.result import Status

# The mishaps that befall one student each, by that student's number.
UNREADABLE = {7: packaging.renamed_pdf, 18: packaging.cut_off}
RARE_ANSWERS = {11: ("stump_erm", "missing"), 14: ("stump_erm", "slow, wrong")}


@dataclass(frozen=True)
class Expected:
    status: Status
    #: The exercises that earn all their points. Each of the others earns less.
    full_marks: frozenset[str]


def write_class(folder: Path, size: int = 200) -> dict[str, Expected]:
    """Write `size` submissions into `folder`, the same on every run, and say how each should do.

    A class of 32 has every kind of packaging and mishap.
    """
    ps5 = load_assignment(installed("assignments") / "ps5")
    answers, questions, expected = answers_to(ps5), questions_of(ps5), {}
    for number in range(1, size + 1):
        name = f"student-{number:03}"
        random = Random(name)
        kinds = _kinds(number, random)
        sources = {key: random.choice(answers[key, kind]) for key, kind in kinds.items()}
        cells = compose(name, questions, sources, random)
        for path, content in _packaging(number)(name, cells).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        expected[name] = _expected(number, kinds)
    return expected


def _kinds(number: int, random: Random) -> dict[str, str]:
    skill = random.uniform(0.35, 1)
    odds = {"right": skill, "wrong": 0.8 * (1 - skill), "blank": 0.2 * (1 - skill)}
    kinds = {exercise: random.choices([*odds], [*odds.values()])[0] for exercise in SIGNATURES}
    if number in RARE_ANSWERS:
        exercise, kind = RARE_ANSWERS[number]
        kinds[exercise] = kind
    return kinds


def _packaging(number: int) -> packaging.Packaging:
    if number % 4 == 0:
        return packaging.HARMLESS[number // 4 % len(packaging.HARMLESS)]
    return UNREADABLE.get(number, packaging.plain)


def _expected(number: int, kinds: dict[str, str]) -> Expected:
    if number in UNREADABLE:
        return Expected("unreadable", frozenset())
    right = frozenset(exercise for exercise, kind in kinds.items() if kind == "right")
    return Expected("review" if "missing" in kinds.values() else "graded", right)
