"""Letters that tell a student of news. They say nothing of the grade, as mail is not private."""

import threading

from grader.course.models import RegradeRequest
from grader.web.accounts import mail
from grader.web.request import Request, site_of
from grader.web.responses import url

ANSWERED = """Hello {name},

Your regrade request about {exercise} in {problem_set} has been answered. Read the reply here:

{link}
"""


def tell_of_reply(request: Request, asked: RegradeRequest) -> None:
    """In the background, so that the next request need not wait for the mail server."""
    name, student = asked.submission.problem_set_id, asked.person
    link = site_of(request) + url("own_set", name)
    text = ANSWERED.format(name=student.name, exercise=asked.exercise, problem_set=name, link=link)
    subject = f"{request.course.policy.title}: your regrade request has been answered"
    threading.Thread(target=mail.send, args=[[mail.Letter(student, subject, text)]]).start()
