"""The command that lets the first instructor in, and anybody who has lost their password."""

from grader.cli.opening import in_course, user
from grader.cli.terminal import say
from grader.course.folder import Course
from grader.course.models import Person
from grader.course.roster import find_student
from grader.course.staffing import appoint
from grader.web.accounts.invitations import link_for
from grader.web.accounts.settings import LINK_DAYS
from grader.web.app import configure


@in_course
def invite(course: Course, who: str, role: str | None) -> None:
    configure(course)
    known = Person.objects.filter(email__iexact=who).first()
    person = appoint(who, role, user()) if role else known or find_student(who)
    say(
        f"{person} can choose a password here, once, within {LINK_DAYS} days:",
        link_for(person, course.policy.url or "http://127.0.0.1:8000"),
    )
