"""Moved to `imported`."""

from grader.judge.imported.examination import PlacedExamination, go_to
from grader.judge.imported.fixtures import SharingSandbox
from grader.judge.imported.plugin import SharingPlugin, beside_the_data

__all__ = ["PlacedExamination", "SharingPlugin", "SharingSandbox", "beside_the_data", "go_to"]
