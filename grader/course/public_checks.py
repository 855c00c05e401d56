"""An upload's preview as plain data, for the page and the API alike."""

from base64 import b64encode
from typing import Any

from grader.course.runs import result_of
from grader.report.findings import Finding, findings
from grader.report.page import PICTURE_LIMIT
from grader.report.text import FIELD_LIMIT, cut, utf8
from grader.result import Check, Result

OUR_FAULT = "The checks could not be run, and the fault is ours. Your upload is safe."
BLANK = "Nothing is written under {}. That is fine for what you sent as a PDF or photo."
FIELDS = ("message", "call", "returned", "wanted", "traceback")


def public_checks(number: int) -> dict[str, Any]:
    result = result_of(number, "", "preview")
    exercises: list[dict[str, Any]] = [
        {
            "name": exercise.name,
            "notes": list(map(_shown, exercise.notes)),
            "checks": [_check(finding) for finding in findings(exercise)],
        }
        for exercise in result.exercises
    ]
    passed = [check["passed"] for exercise in exercises for check in exercise["checks"]]
    return {
        "summary": _summary(result, sum(passed), len(passed)),
        "passed": all(passed) and not result.flags,
        "problems": list(map(_shown, _problems(result))),
        "notes": list(map(_shown, result.notes)),
        "exercises": exercises,
    }


def _summary(result: Result, passed: int, count: int) -> str:
    if result.status == "unreadable":
        return "We could not read this upload, so it does not count."
    if result.status == "error":
        return OUR_FAULT
    if not count:
        return "We can read your notebook. This set has no public checks."
    return f"{passed} of {count} public check{'s' * (count != 1)} passed."


def _problems(result: Result) -> list[str]:
    """What to mend before anything else. Other fixes than an unreadable file's are for staff."""
    if result.status == "unreadable":
        return [f"{flag.reason} {flag.fix}" for flag in result.flags]
    if result.status == "error":
        return []
    blank = ", ".join(f"`{answer.name}`" for answer in result.written if answer.text == "")
    return [flag.reason for flag in result.flags] + [BLANK.format(blank)] * bool(blank)


def _check(finding: Finding) -> dict[str, Any]:
    return {
        "title": finding.name,
        "passed": finding.passed == len(finding.checks),
        "failures": [_failure(check) for check in finding.examples],
    }


def _failure(check: Check) -> dict[str, str]:
    failure = check.failure
    assert failure
    picture = utf8(failure.picture) if len(failure.picture) <= PICTURE_LIMIT else b""
    return {field: _shown(getattr(failure, field)) for field in FIELDS} | {
        "snippet": _shown(failure.snippet) if len(failure.snippet) <= FIELD_LIMIT else "",
        "picture": f"data:image/svg+xml;base64,{b64encode(picture).decode()}" if picture else "",
    }


def _shown(text: str) -> str:
    return utf8(cut(text)).decode()
