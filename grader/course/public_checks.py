"""An upload's preview as plain data, for the page and the API alike."""

from base64 import b64encode
from typing import Any

from grader.course.runs import result_of
from grader.report.findings import Finding, findings
from grader.report.page import PICTURE_LIMIT
from grader.report.text import FIELD_LIMIT, cut, utf8
from grader.result import Check, Result

NO_ANSWERS = "This notebook holds no answers yet"
OUR_FAULT = "The checks could not be run, and the fault is ours. Your upload is safe."
FIELDS = ("message", "call", "returned", "wanted", "traceback")


def public_checks(number: int) -> dict[str, Any]:
    result = result_of(number, "", "preview")
    exercises = [
        {
            "name": exercise.name,
            "notes": [_shown(note) for note in exercise.notes if NO_ANSWERS not in note],
            "checks": [_check(finding) for finding in findings(exercise)],
        }
        for exercise in result.exercises
    ]
    passed = [check["passed"] for exercise in exercises for check in exercise["checks"]]  # type: ignore[index]
    return {
        "summary": _summary(result, sum(map(bool, passed)), len(passed)),
        "passed": bool(passed) and all(passed),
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
    """What to mend before anything else. Only an unreadable file's fix is meant for a student."""
    if result.status == "unreadable":
        return [f"{flag.reason} {flag.fix}" for flag in result.flags]
    if result.status == "error":
        return []
    if untouched := [n for one in result.exercises for n in one.notes if NO_ANSWERS in n]:
        return untouched
    blank = [answer.name for answer in result.written if answer.text == ""]
    return [
        *(flag.reason for flag in result.flags),
        *(f"The written answer `{name}` is blank here. Is it in a PDF or photo?" for name in blank),
    ]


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
