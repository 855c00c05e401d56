"""Tells which declared mistake an answer behaves like: it fails the same cases, in the same words.

Comparing verdicts, and not returned values, recognises a misconception however it breaks ties.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence

from grader.assignment.variants import Variant
from grader.judge.examination import Sitting
from grader.judge.suite import Case
from grader.judge.verdicts import Verdict

#: Runs a mistake on the cases, for as long as verdicts are asked for.
Observe = Callable[[Variant, list[Case]], Generator[Verdict, None, None]]

NUMBERS = re.compile(r"(?:[-+]?(?:\d[-+\d.e]*|\binf\b|\bnan\b)|[][,() ])+")
RAISED = re.compile(r"(Your code raised \w+).*", re.S)


class Recogniser:
    def __init__(self, mistakes: Sequence[Variant]) -> None:
        self._mistakes = mistakes
        #: How a mistake fares on an exercise's first cases. It is run only as far as it has matched
        #: a student's, so a class waits for an endless one only if somebody has made it.
        self._seen: dict[tuple[Variant, str], list[str | None]] = defaultdict(list)

    def name(self, sitting: Sitting, observe: Observe) -> str:
        cases = [case for case, _ in sitting.verdicts]
        outcomes = [_outcome(verdict) for _, verdict in sitting.verdicts]
        best, most_alike = "", (len(outcomes) - outcomes.count(None)) / 2
        for mistake in self._mistakes:
            if not mistake.defines & sitting.attempt.names:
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
                alike = sum(a == b for a, b in zip(seen, outcomes, strict=True) if a)
                if alike > most_alike:
                    best, most_alike = mistake.text, alike
        return best


def _outcome(verdict: Verdict) -> str | None:
    if not verdict.failure:
        return None
    return NUMBERS.sub(" ", RAISED.sub(r"\1", verdict.failure.message)) + "."


def _fail_together(first: list[str | None], second: list[str | None]) -> bool:
    return all((a is None) == (b is None) for a, b in zip(first, second, strict=False))
