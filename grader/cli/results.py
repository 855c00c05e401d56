"""The commands that show, publish and export what the gradebook holds."""

from collections import Counter, defaultdict
from pathlib import Path

from django.db import transaction

from grader.cli.opening import in_course, user
from grader.cli.terminal import say, say_under, some
from grader.course import exports, importing, privacy, working
from grader.course.attempts import UNTIMED
from grader.course.backlog import is_untimed
from grader.course.decisions import Staff
from grader.course.folder import Course
from grader.course.gradebook import Gradebook, unmatched
from grader.course.models import Submission
from grader.course.roster import find_student
from grader.course.standing import STATES
from grader.errors import UserError
from grader.report import replacing

#: What to do about each state.
ADVICE = {
    "pending": "`grader mark {}`",
    "review": "`grader show STUDENT`, then `grader accept {}` or `override`",
    "error": "`grader grade {}` again",
    "unreadable": "grade a readable copy, or `grader override {}`",
}


@in_course
def status(course: Course, name: str | None) -> None:
    if name:
        say_what_is_left(Gradebook(course, name), name, in_brief=False)
        return
    book, policy = Gradebook(course), course.policy
    say(f"{policy.title}: {working.plural(len(book.enrolled), 'student')}", "")
    for one in course.names:
        due, row = policy.schedule(one).due, book.sets.get(one)
        states = Counter(book.standings[s.id][one].state for s in book.enrolled) if row else {}
        facts = [f"due {policy.show(due)}" if due else "no deadline"]
        facts += ["published"] if row and row.published_at else []
        say(f"{one}: {'; '.join([*facts, *(f'{n} {state}' for state, n in states.items())])}")


def say_what_is_left(book: Gradebook, name: str, in_brief: bool) -> None:
    listed = some if in_brief else "\n    ".join
    by_state, untimed, uncounted, is_stale = defaultdict(list), [], [], False
    for student in book.enrolled:
        standing = book.standing(student, name)
        by_state[standing.state].append(str(student))
        is_stale |= standing.is_stale
        uncounted += [f"#{a.id} {student}" for a, fate in standing.history.fates if fate == UNTIMED]
        if is_untimed(standing):
            untimed.append(str(student))
    lines = []
    for state, meaning in STATES.items():
        if names := by_state[state]:
            advice = f". Next: {ADVICE[state].format(name)}" if state in ADVICE else ""
            lines.append(f"{len(names)} {state}: {meaning}{advice}")
            lines += [f"  {listed(names)}"] if state != "final" else []
    say_under(f"Students in {name}", lines or ["There are none. Add them with `grader roster`."])
    if is_stale or book.has_changed(name):
        say("", f"{name} has changed since it was first graded. Run `grader regrade {name}`.")
    for wrong in (one for one in importing.imports(name) if one.is_suspect):
        say(
            "",
            f"{wrong.for_another_set} of the {wrong.size} submissions from #{wrong.first} on have "
            f"none of this set's answers. If that download was another set's, `grader withdraw "
            f"{wrong.first}-{wrong.last}` takes it out, with any uploads in that range.",
        )
    if untimed:
        say_under("No hand-in time, so counted as on time (give --times FILE)", [listed(untimed)])
    if uncounted:
        heading = "Recorded after publication, and not counted (`grader accept --attempt N`)"
        say_under(heading, [listed(uncounted)])
    owed = unmatched().filter(problem_set=name).values_list("id", "label")
    if labels := [f"#{number} {label}" for number, label in owed]:
        heading = "Scored, but of no known student (`grader assign N STUDENT`, or `withdraw N`)"
        say_under(heading, [some(labels)] if in_brief else labels)


@in_course
def show(course: Course, who: str) -> None:
    student = find_student(who)
    say(*working.explain(Gradebook(course), student))
    say_under("History", working.history(student, course.policy))


@in_course
def publish(course: Course, name: str, close: bool, out: Path | None) -> None:
    used = set(Submission.objects.filter(problem_set=name).values_list("lms", flat=True))
    if out and not used & exports.LMS.keys():
        raise UserError(
            f"No submission to {name} came from an LMS's download. Publish without --out, "
            f"and then say which: `grader export moodle {name}` or `grader export canvas {name}`."
        )
    with transaction.atomic():  # if the files are refused, nothing is published either
        Staff(Gradebook(course, name), name, user()).publish(close)
        book = Gradebook(course, name)
        files = [make(book, name) for lms, make in exports.LMS.items() if out and lms in used]
    untimed = (
        "" if course.policy.schedule(name).due else " It has no deadline, so nothing was late."
    )
    say(f"{name} is published.{untimed}")
    if not out:
        say_what_is_left(book, name, in_brief=True)
        return
    for export in files:
        _write(export, out)


@in_course
def export(course: Course, kind: str, subject: str | None, out: Path) -> None:
    if kind in ("csv", "xlsx"):
        if subject:
            raise UserError(f"The {kind} file covers the whole semester. Leave {subject!r} out.")
        _write(exports.semester(Gradebook(course), "csv" if kind == "csv" else "xlsx"), out)
    elif not subject:
        needed = "STUDENT" if kind == "student" else "SET"
        raise UserError(f"Say which {needed.lower()}: grader export {kind} {needed}")
    elif kind == "student":
        student = find_student(subject)
        _write(privacy.personal_data(Gradebook(course), student), out)
    else:
        name = course.name_of(subject)
        _write(exports.LMS[kind](Gradebook(course, name), name), out)


@in_course
def similar(course: Course, name: str, out: Path) -> None:
    from grader.authoring.notebooks import build_notebooks
    from grader.course.similarity import similar
    from grader.judge import Judge
    from grader.similarity import pairs_page

    assignment, notebooks = course.assignment(name), None
    if assignment.solutions:
        with assignment.start_zygote(trusted=True) as zygote, Judge(assignment, zygote) as judge:
            notebooks = build_notebooks(judge, assignment.solutions, judge.prove())
    pairs = similar(Gradebook(course, name), name, notebooks)
    say(f"{working.plural(len(pairs), 'pair')} worth a look. No grade has changed.")
    say(*(f"{one.share:6.0%}  {one.first.label}  and  {one.second.label}" for one in pairs[:10]))
    page = exports.Export()
    page.add(f"{name}-similar.html", pairs_page(assignment.title, pairs))
    _write(page, out)


def _write(export: exports.Export, out: Path) -> None:
    for name, write in export.files.items():
        with replacing(out / name) as draft:
            write(draft)
        say(f"Wrote {out / name}")
    say(*export.notes)
    say_under(
        "No grade is sent for these, so the LMS keeps any that it has",
        (f"{len(names)} {why}: {some(names)}" for why, names in export.left_out.items()),
    )
