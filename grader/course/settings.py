"""Django's settings. `database.connect` says where the course's own database is."""

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "grader.course",
    "grader.lti",
]
AUTH_USER_MODEL = "course.Person"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {
    alias: {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:", "CONN_HEALTH_CHECKS": True}
    for alias in ("default", "copy")  # the second is for a move or a backup
}
# With a zone here, Django would change the whole process's. The course's own is in its policy.
TIME_ZONE = None
USE_TZ = True
USE_I18N = False
