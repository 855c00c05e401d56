"""Gives each stored flag its code and subject, and makes acceptances name those.

The sentences below are those of 0.3.0 and before. They stay as they are when a message is reworded.
"""

import json
import re
import zlib
from typing import Any

from django.db import migrations

LOST = "Marks were lost where "
#: For each beginning of a sentence, its code. A group in the pattern is the subject.
CODES = {
    LOST + r"the module `(.*)` is needed": "missing_module",
    LOST + r"a library could not import a part": "missing_module",
    LOST + r"the code uses a part of `(.*)` that this version": "other_version",
    LOST + r"the code opens `(.*)`, at a path": "missing_file",
    LOST + r"the time ran out while `(.*)` was being imported": "slow_import",
    LOST + r"the sandbox refused something": "refused_by_sandbox",
    LOST + r"`(.*)` is used above the cell": "out_of_order",
    LOST + r"`(.*)` is replaced below an error": "below_an_error",
    LOST + r"the code needs a live Jupyter kernel": "needs_a_kernel",
    LOST + r"Colab's `upload` was given": "needs_a_person",
    LOST + r"the code needs the network": "needs_the_network",
    r"The code for `(.*)` seems to be in cell \d+, a text cell": "code_in_text_cell",
    r"The notebook has .* of this set's answers": "wrong_set",
    r"This notebook holds no answers yet": "untouched",
    r"There is no answer yet to ": "unanswered",
    r"The error in cell \d+ left `(.*)` undefined": "unanswered",
    r"A part of (.*) is unanswered, so": "unanswered",
    r"The line “Answer \((.*)\):” is missing": "written_answer_not_found",
    r"The place of the written answer (.*) was not found": "written_answer_not_found",
    r"It is unclear which `.*` answers (.*)\.$": "unclear_answer",
    r"The answer to (.*) seems to stand below its checks": "out_of_order",
    r"(.*) takes no input, and does better before cell": "rival_versions",
    r"The notebook kept crashing or hanging": "cut_short",
    r"The checks of (.*) took longer in all": "cut_short",
    r"A check of (.*) (?:was skipped|stopped with|failed on an object)": "doubtful_test",
    r"One of the course's tests is broken": "broken_test",
    r"The sandbox failed": "sandbox_failed",
    r"The grader failed on this submission|The grader's process died": "grader_failed",
    r"Another submission has the same name": "same_name",
    r"A cell holds an unfinished merge conflict": "merge_conflict",
    r"Several files hold different answers": "rival_files",
    r"Left out, as links, damaged or|.* was graded\.$": "files_left_out",
    # The gradebook's own doubts, which only acceptances hold.
    r"It is not known whether attempt #(\d+) came": "unknown_order",
    r"It has no hand-in time\. If it is a copy of #(\d+)": "later_original",
    r"It has no hand-in time, and was recorded after": "after_publication",
}


def coded(reason: str, fix: str, otherwise: str) -> dict[str, str]:
    flag = {"reason": reason, "fix": fix}
    for pattern, code in CODES.items():
        if found := re.match(pattern, reason, re.S):
            return flag | {"code": code, "subject": "".join(found.groups())}
    if fix.startswith("Look at the answer to "):
        return flag | {"code": "asked_by_test", "subject": reason}
    return flag | {"code": otherwise, "subject": ""}


def cause(flag: dict[str, str]) -> list[str]:
    return [flag["code"], flag["reason"] if flag["code"] == "other" else flag["subject"]]


def add_codes(apps: Any, editor: Any) -> None:
    submissions, runs, decisions = (
        apps.get_model("course", name).objects.using(editor.connection.alias)
        for name in ("Submission", "Run", "Decision")
    )
    at_intake = {}
    for number, pairs in list(submissions.values_list("id", "flags")):
        if pairs:
            flags = [coded(reason, fix, "files_left_out") for reason, fix in pairs]
            submissions.filter(pk=number).update(flags=flags)
            at_intake[number] = {flag["reason"] for flag in flags}
    for number, pairs in list(runs.values_list("id", "flags")):
        if pairs:
            run = runs.get(pk=number)
            _code_run(run, at_intake.get(run.submission_id, set()))
    for decision in list(decisions.filter(kind="acceptance")):
        if decision.value:
            own = runs.filter(submission=decision.submission_id).values_list("flags", flat=True)
            counting = submissions.values_list("run__flags", flat=True)
            decision.value = _accepted(
                decision.value,
                [flag for flags in own for flag in flags],
                counting.get(pk=decision.submission_id) or [],
            )
            decision.save(update_fields=["value"])


def _code_run(run: Any, at_intake: set[str]) -> None:
    def of(reason: str, fix: str) -> dict[str, str]:
        if run.status == "unreadable":
            return {"reason": reason, "fix": fix, "code": "unreadable", "subject": ""}
        return coded(reason, fix, "files_left_out" if reason in at_intake else "other")

    result = json.loads(zlib.decompress(run.packed))
    result["flags"] = [of(flag["reason"], flag["fix"]) for flag in result["flags"]]
    run.flags = [of(reason, fix) for reason, fix in run.flags]
    run.packed = zlib.compress(json.dumps(result).encode(), 1)
    run.save(update_fields=["flags", "packed"])


def _accepted(
    reasons: list[str], ever_raised: list[dict[str, str]], counting: list[dict[str, str]]
) -> list[list[str]]:
    """Two sentences can have one cause. If one of them still waits for a look, the cause does."""
    known = {flag["reason"]: flag for flag in ever_raised}
    causes = [cause(known.get(reason) or coded(reason, "", "other")) for reason in reasons]
    waiting = [cause(flag) for flag in counting if flag["reason"] not in reasons]
    return [one for one in causes if one not in waiting]


class Migration(migrations.Migration):
    dependencies = [("course", "0003_is_undoing")]

    operations = [migrations.RunPython(add_codes, migrations.RunPython.noop)]
