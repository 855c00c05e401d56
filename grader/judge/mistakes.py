"""Tells which declared mistake an answer behaves like: it fails the same cases, in the same words.

Comparing verdicts, and not returned values, recognises a misconception however it breaks ties.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from grader.assignment.variants import Variant
from grader.judge.exercise_run import ExerciseRun
from grader.judge.suite import Case
from grader.judge.verdicts import Verdict
from grader.kit.wrong import wording

#: Runs a mistake on the cases, for as long as verdicts are asked for.
Observe = Callable[[Variant, list[Case]], Generator[Verdict, None, None]]

WORDS = re.compile(r"\b(?!np\b|array\b|inf\b|True\b|False\b)[A-Za-z]+")
PARTS = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|\b(?!np\b|array\b)[a-z]+")
RAISED = re.compile(r"(Your code raised \w+).*", re.S)


class Outcome(NamedTuple):
    #: The failure's message, numbers aside.
    wording: str
    #: What came back, where only one value is right.
    value: tuple[str, ...]


class Recogniser:
    def __init__(self, mistakes: Sequence[Variant]) -> None:
        self._mistakes = mistakes
        #: How a mistake fares on an exercise's first cases. It is run only as far as it has matched
        #: a student's, so a class waits for an endless one only if somebody has made it.
        self._seen: dict[tuple[Variant, str], list[Outcome | None]] = defaultdict(list)

    def name(self, run: ExerciseRun, observe: Observe) -> str:
        cases = [case for case, _ in run.verdicts]
        outcomes = [_outcome(verdict) for _, verdict in run.verdicts]
        best, most_alike = "", (len(outcomes) - outcomes.count(None)) / 2
        for mistake in self._mistakes:
            if not mistake.defines & run.activity.names:
                continue
            seen = self._seen[mistake, cases[0].exercise]
            if len(seen) < len(cases) and _fail_together(seen, outcomes):
                seen.clear()
                with contextlib.closing(observe(mistake, cases)) as verdicts:
                    for verdict in verdicts:
                        seen.append(_outcome(verdict))
                        if not _fail_together(seen, outcomes):
                            break
            if _fail_together(seen, outcomes):
                alike = _count_alike(seen, outcomes)
                if alike > most_alike:
                    best, most_alike = mistake.text, alike
        return best


def _outcome(verdict: Verdict) -> Outcome | None:
    if not (failure := verdict.failure):
        return None
    words = wording(RAISED.sub(r"\1", failure.message))
    is_variable = not failure.call.endswith(")")
    if not (is_variable or (failure.wanted and not WORDS.search(failure.wanted))):
        return Outcome(words, ())
    parts = PARTS.findall(failure.returned.lower().replace("true", "1").replace("false", "0"))
    return Outcome(words, tuple(f"{float(p):.6g}" if p[-1].isdigit() else p for p in parts))


def _fail_together(first: list[Outcome | None], second: list[Outcome | None]) -> bool:
    return all((a is None) == (b is None) for a, b in zip(first, second, strict=False))


def _count_alike(first: list[Outcome | None], second: list[Outcome | None]) -> int:
    pairs = [(a, b) for a, b in zip(first, second, strict=True) if a and b]
    # To fail a few cases is telling. Nearly any wrong answer fails most, so then values must agree.
    is_telling = 2 * len(pairs) <= len(first)
    return sum(a.wording == b.wording if is_telling else a == b for a, b in pairs)
