"""Where an LMS sends people, and the instructors' pages about it."""

from django.urls import path

from grader.web.lti import entering, managing

urlpatterns = [
    path("lti/login", entering.login, name="lti-login"),
    path("lti/launch", entering.launch, name="lti-launch"),
    path("lti/keys", entering.keys, name="lti-keys"),
    path("staff/lms", managing.overview, name="lms"),
    path("staff/lms/register", managing.register, name="lms-register"),
    path("staff/lms/link", managing.link, name="lms-link"),
    path("staff/lms/unlink", managing.unlink, name="lms-unlink"),
    path("staff/lms/forget", managing.forget, name="lms-forget"),
    path("staff/lms/sync", managing.sync, name="lms-sync"),
    path("staff/lms/retry", managing.retry, name="lms-retry"),
    path("staff/lms/grades/<name>", managing.unsent, name="lms-grades"),
]
