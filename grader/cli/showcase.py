"""`grader demo --serve`: a filled course in the service, with a way in for each role."""

import secrets
from pathlib import Path

from grader.assignment import COURSE
from grader.cli import serving
from grader.cli.showcase_course import INSTRUCTOR, TA, fill
from grader.course.database import DATA
from grader.course.folder import Course, create_course, open_course
from grader.course.models import Person
from grader.course.staffing import appoint
from grader.errors import UserError

#: Only a course that has this file gets new passwords.
MARKER = f"{DATA}/demo"
Role = Person.Role


def serve_demo(out: Path, port: int) -> None:
    root = out / "course"
    if not (root / COURSE).exists():
        create_course(root)
        (root / MARKER).touch()
    elif not (root / MARKER).exists():
        raise UserError(
            f"{root} is not the demo's course, and was left as it is. Give another --out."
        )
    course = open_course(root)
    if not Person.objects.exists():
        print(f"Filling a course with synthetic students in {root} ...", flush=True)
        fill(course)
    serving.run(Course(course.root), port, "127.0.0.1", None, _let_in)


def _let_in(address: str) -> None:
    instructor = _way_in(appoint(INSTRUCTOR, Role.INSTRUCTOR, "demo"))
    lines = [instructor, _way_in(appoint(TA, Role.TA, "demo"))]
    students = Person.objects.filter(role=Role.STUDENT, left_at=None).exclude(email="")
    lines += map(_way_in, students.order_by("id")[:1])
    print(f"\nThe demo is at {address}. Sign in as any of these:\n", *lines, sep="\n")
    print("\nWork that waits is graded while you look. Ctrl-C stops it.", flush=True)


def _way_in(person: Person) -> str:
    person.set_password(password := secrets.token_hex(6))
    person.save(update_fields=["password"])
    return f"  {person.get_role_display():<12}{person.email:<26}password {password}"
