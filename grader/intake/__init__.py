"""Files, folders and zips, as students hand them in, become submissions."""

from grader.intake.reading import attachments, contents, read_submission
from grader.intake.sources import Source, find_sources
from grader.intake.unreadable import Unreadable

__all__ = ["Source", "Unreadable", "attachments", "contents", "find_sources", "read_submission"]
