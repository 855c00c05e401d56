import json
from dataclasses import replace

import pytest

from grader.report import write_report
from grader.result import Result
from grader.submission import Flag


@pytest.fixture
def written(tmp_path):
    def written(result):
        write_report(result, tmp_path / "new" / "folder")
        return json.loads((tmp_path / "new" / "folder" / "results.json").read_bytes())

    return written


def shown_before_publication(document):
    visible = [test for test in document["tests"] if test["visibility"] == "visible"]
    return {**document, "tests": visible, "extra_data": None, "score": None}


def test_each_check_is_a_test(result, written):
    document = written(result)
    tests = document["tests"]
    assert document["score"] == 2.5 == pytest.approx(sum(test["score"] for test in tests))
    assert [test["visibility"] for test in tests] == ["visible"] * 3 + ["after_published"] * 2
    assert tests[0]["name"] == "stump: Fits. [m=2]"
    assert (tests[4]["status"], tests[4]["max_score"]) == ("failed", 1.5)
    assert "You returned: 17\nWe wanted: 0.333" in tests[4]["output"]
    assert document["extra_data"]["fingerprint"] == result.fingerprint


def test_hidden_tests_change_nothing_that_is_shown_at_once(result, written):
    before = written(result)
    for exercise in result.exercises:
        exercise.notes.append("secret")
    result.exercises[1].checks[1] = replace(result.exercises[1].checks[1], failure=None)
    after = written(replace(result, status="review", flags=[Flag("secret", "it")], seconds=42))
    assert shown_before_publication(after) == shown_before_publication(before)
    assert after["extra_data"]["status"] == "review"
    assert after["extra_data"]["flags"] == [
        {"reason": "secret", "fix": "it", "code": "other", "subject": ""}
    ]


@pytest.mark.parametrize(("status", "explained"), [("unreadable", True), ("error", False)])
def test_no_score_is_not_zero(written, status, explained):
    document = written(Result("s", "T", status, 4, "", flags=[Flag("It is a PDF.", "Try again.")]))
    assert "score" not in document
    assert document["tests"] == []
    assert document["output"].startswith("Not graded")
    assert ("It is a PDF. Try again." in document["output"]) == explained


def test_a_named_mistake_stays_hidden_with_the_hidden_tests(result, written):
    before = written(result)
    result.exercises[0].mistake = "Your stumps face one way."
    after = written(result)
    assert shown_before_publication(after) == shown_before_publication(before)
    [entry] = [test for test in after["tests"] if test not in before["tests"]]
    assert (entry["name"], entry["output"]) == ("stump: likely cause", "Your stumps face one way.")
    assert entry["score"] == entry["max_score"] == 0
