"""A Result in the form in which the gradebook keeps it."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import msgspec

from grader.course.models import Submission
from grader.result import Grade, Result, total
from grader.submission import Flag

#: From the judge's flags, which cannot be imported without the wait for pytest.
ANOTHER_SET, UNTOUCHED = "has none of this set's answers", "holds no answers yet"


def columns(result: Result, max_scores: Mapping[str, float]) -> dict[str, Any]:
    """Of its Run. Workers do this, so it touches no database."""
    return {
        "fingerprint": result.fingerprint,
        "status": result.status,
        "points": list(max_scores.items()),
        "scores": {one.name: one.score for one in result.exercises},
        "mistakes": {one.name: one.mistake for one in result.exercises if one.mistake},
        "flags": [[storable(flag.reason), storable(flag.fix)] for flag in result.flags],
        "packed": zlib.compress(json.dumps(result, default=vars).encode(), 1),
    }


def result_of(submission: int, name: str, which: str = "run") -> Result:
    """It is stored without a name, so that erasing a student leaves none behind."""
    packed = Submission.objects.values_list(f"{which}__packed", flat=True).get(pk=submission)
    document = json.loads(zlib.decompress(packed)) | {"submission": name}
    return msgspec.convert(document, Result, str_keys=True)


def grades_of(name: str, numbers: Mapping[str, int]) -> list[Grade]:
    """For the submissions with these labels and numbers."""
    fields = "id", "run__status", "run__points", "run__scores", "run__flags"
    rows = Submission.objects.filter(problem_set=name).values_list(*fields)
    summaries, grades = {row[0]: row[1:] for row in rows}, []
    for label, number in numbers.items():
        status, points, scores, flags = summaries[number]
        score, out_of = total(list(scores.values())), total([most for _, most in points])
        reasons = [Flag(*flag) for flag in flags]
        grades.append(Grade(label, status, score if scores else None, out_of, scores, reasons))
    return grades


def storable(text: str) -> str:
    """Databases refuse lone surrogates and NUL."""
    return text.encode("utf-8", "replace").decode().replace("\0", "?")
