"""The students' pages and API."""

from django.urls import path

from grader.web.students import api, sets, team, token

ATTEMPT = "sets/<name>/attempts/<int:number>"

urlpatterns = [
    path("sets", sets.index, name="own-sets"),
    path("sets/<name>", sets.detail, name="own-set"),
    path("sets/<name>/notebook", sets.notebook, name="own-notebook"),
    path("sets/<name>/solutions", sets.notebook, {"is_worked": True}, name="own-solutions"),
    path("sets/<name>/upload", sets.upload, name="own-upload"),
    path("sets/<name>/regrade", sets.ask_for_regrade, name="own-regrade"),
    path(ATTEMPT, sets.detail, name="own-attempt"),
    path(f"{ATTEMPT}/files", sets.files, name="own-files"),
    path(f"{ATTEMPT}/report", sets.report, name="own-report"),
    path("team", team.detail, name="own-team"),
    path("team/join", team.join, name="own-team-join"),
    path("account/token", token.detail, name="own-token"),
    path("api/sets", api.index, name="api-sets"),
    path("api/sets/<name>", api.detail, name="api-set"),
    path("api/sets/<name>/attempts", api.upload, name="api-upload"),
    path(f"api/{ATTEMPT}", api.attempt, name="api-attempt"),
]
