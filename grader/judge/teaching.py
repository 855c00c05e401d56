"""Makes a failure easier to learn from. It runs once every score is final, and changes none."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from grader.judge.caller import Attempt, Caller, Forfeit
from grader.judge.plugin import Endless, Plugin, cpu_limit
from grader.judge.suite import Case
from grader.judge.verdicts import Verdict, verdict_on
from grader.judge.wording import snippet_for
from grader.result import Failure

MAX_TRIES = 150
MAX_STUDENT_SECONDS = 0.5
MAX_JUDGE_SECONDS = 2


class Spent(BaseException):
    """The search for a smaller input is over."""


def can_teach(verdict: Verdict) -> bool:
    return any(getattr(verdict.error, aid, None) for aid in ("shrink", "picture"))


def taught(case: Case, verdict: Verdict, caller: Caller, plugin: Plugin) -> Failure | None:
    """The failure on the smallest input that was found, with its snippet and picture."""
    smallest, tries = verdict, 0
    attempt = Attempt(names={case.exercise}, time_outs=1)  # which shortens each call's limit

    def fails(check: Callable[[], object]) -> bool:
        nonlocal smallest, tries
        tries += 1
        if tries > MAX_TRIES or attempt.seconds > MAX_STUDENT_SECONDS or caller.forfeit:
            raise Spent
        caller.begin(attempt, case.sandbox_seed)
        try:
            check()
        except Exception as error:
            if type(error) is type(verdict.error) and not caller.forfeit:
                smallest = verdict_on(case, error, caller, plugin.comparison, is_proven=True)
                return True
        return False

    # The student's code has seen hidden inputs by now, so a public check may not call it again.
    shrink = None if case.public else getattr(verdict.error, "shrink", None)
    if shrink:
        caller.begin(attempt, case.sandbox_seed)
        with contextlib.suppress(Exception, Spent, Forfeit, Endless), cpu_limit(MAX_JUDGE_SECONDS):
            shrink(fails)
    failure = smallest.failure
    if failure and hasattr(verdict.error, "shrink"):
        failure = replace(failure, snippet=snippet_for(failure.call))
    if failure and (draw := getattr(smallest.error, "picture", None)):
        with contextlib.suppress(Exception, Forfeit, Endless), cpu_limit(MAX_JUDGE_SECONDS):
            failure = replace(failure, picture=draw())
    return failure
