"""An LMS's download that comes through a browser."""

import shutil
import tempfile
from pathlib import Path
from typing import IO

from grader.course.folder import Course
from grader.course.models import Submission
from grader.course.recording import Recorded, record
from grader.errors import UserError
from grader.intake import Unreadable, files, names
from grader.lms.downloads import find_hand_ins
from grader.lms.times import Times


def take_download(
    course: Course, name: str, file_name: str, content: IO[bytes], times: Times | None, by: str
) -> list[Recorded]:
    """It lies on disk under its own name, as that may say whose work it is."""
    own_name = names.printable(Path(file_name).name)
    if not names.is_work(own_name):
        raise UserError(f"{own_name} is neither a zip nor a notebook. Choose the LMS's download.")
    with tempfile.TemporaryDirectory() as folder:
        with open(path := Path(folder, own_name), "wb") as file:
            shutil.copyfileobj(content, file)
        try:  # or a broken download would be kept as somebody's unreadable work
            if names.is_zip(own_name) and not files.unzip(files.on_disk(str(path), (own_name,))):
                raise UserError(f"{own_name} is empty. Download it again.")
            hand_ins = find_hand_ins([path])
        except Unreadable as refusal:
            raise UserError(f"{own_name}: {refusal.flag.reason} Download it again.") from refusal
        except UserError as error:
            raise UserError(str(error).replace(f"{folder}/", "")) from error
        return record(name, hand_ins, times, course.policy, by)


def grade_again(submission: Submission) -> None:
    """After the grader failed. The service takes up whatever has no result."""
    if not Submission.objects.filter(pk=submission.id, run__status="error").update(run=None):
        raise UserError("The grader did not fail on this attempt, so there is nothing to repeat.")
