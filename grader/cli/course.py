"""The commands that make a course, fill its roster and keep it safe."""

import shlex
from pathlib import Path

from grader.cli.deciding import telling
from grader.cli.opening import in_course, user
from grader.cli.terminal import say, say_under, some
from grader.course import backup as backups
from grader.course import privacy
from grader.course.folder import Course, create_course
from grader.course.roster import find_student, form_team, split_team, update_roster
from grader.course.working import plural
from grader.errors import UserError
from grader.lms.roster import read_roster
from grader.report import replacing


def init(folder: Path) -> None:
    course = create_course(folder)
    say(
        f"Made a course in {folder}, with the sets {some(course.names)} and secret seeds.",
        f"Its time zone is {course.policy.zone}. That and the deadlines are set in course.toml.",
        f"Next:\n  cd {shlex.quote(str(folder))}\n  grader roster FILE",
    )


@in_course
def roster(course: Course, file: Path, drop: bool) -> None:
    rows = read_roster(file.name, file.read_bytes())
    changes = update_roster(rows, course.policy, user(), drop)
    say(f"{file.name} lists {plural(len(rows), 'student')}.")
    say_under(f"Added ({len(changes.added)})", map(str, changes.added))
    say_under(f"Changed ({len(changes.changed)})", changes.changed)
    say_under(f"New teams ({len(changes.teams)})", changes.teams)
    say_under("Teams that were not formed", changes.refused)
    absent = "Not in the file, but still enrolled. If they have left, run this again with --drop"
    say_under("Have left; their work is kept" if drop else absent, map(str, changes.absent))
    if not any(vars(changes).values()):
        say("Nothing has changed.")


@in_course
def team(course: Course, members: list[str], force: bool, split: bool) -> None:
    students = list(dict.fromkeys(map(find_student, members)))
    if split:
        orphans = plural(split_team(students[0], user()), "submission")
        say(f"Each now works alone. Grade the downloads again, so that {orphans} find an owner.")
        return
    if len(students) < 2:
        raise UserError("Name every member of the team. Students work alone unless they have one.")
    with telling(course, "", *students):
        is_new = form_team(students, course.policy, user(), force)
    say(f"{' and '.join(map(str, students))} are a team{'' if is_new else ' already'}.")


@in_course
def backup(course: Course, file: Path) -> None:
    if file.exists():
        raise UserError(f"{file} exists already, and was left as it is. Choose another name.")
    with replacing(file, is_private=True) as draft:
        backups.back_up(course, draft)
    say(f"Wrote {file}. It holds the hidden tests and every student's data.")


def restore(file: Path, folder: Path) -> None:
    say(f"Restored “{backups.restore(file, folder).policy.title}” in {folder}.")


@in_course
def erase(course: Course, who: str, yes: bool) -> None:
    student = find_student(who)
    erasure = privacy.erase(student, user(), apply=yes)
    what = f"{student}, with {plural(erasure.erased, 'submission')} and all that was decided"
    say(f"Erased {what}." if yes else f"This would erase {what}. To do so for good, add --yes.")
    if erasure.shared:
        say(f"The team's {plural(erasure.shared, 'submission')} stay with the partner, unchanged.")
    if erasure.caveat:
        say(erasure.caveat)
    say("Backups, exports, downloads and unmatched submissions are not touched.")
