"""The instructors' pages."""

from django.urls import path

from grader.web.teaching import roster, sets, staff, student

MANAGE, STUDENT = "staff/sets/<name>/manage", "staff/students/<int:number>"

urlpatterns = [
    path(MANAGE, sets.manage, name="manage"),
    path(f"{MANAGE}/start", sets.start, name="manage-start"),
    path(f"{MANAGE}/schedule", sets.schedule, name="manage-schedule"),
    path(f"{MANAGE}/regrade", sets.regrade, name="manage-regrade"),
    path(f"{MANAGE}/apply", sets.apply, name="manage-apply"),
    path(f"{MANAGE}/publish", sets.publish, name="manage-publish"),
    path(f"{MANAGE}/export", sets.export, name="manage-export"),
    path("staff/sets/<name>/tutorial", sets.tutorial, name="tutorial"),
    path("staff/students", roster.students, name="roster"),
    path("staff/students/change", roster.change, name="roster-change"),
    path("staff/students/import", roster.apply, name="roster-import"),
    path("staff/students/add", roster.add, name="roster-add"),
    path("staff/students/team", roster.team, name="roster-team"),
    path("staff/students/export", roster.export, name="roster-export"),
    path(STUDENT, student.page, name="student"),
    path(f"{STUDENT}/correct", student.correct, name="student-correct"),
    path(f"{STUDENT}/extend", student.extend, name="student-extend"),
    path(f"{STUDENT}/excuse", student.excuse, name="student-excuse"),
    path(f"{STUDENT}/points", student.give_points, name="student-points"),
    path(f"{STUDENT}/split", student.split, name="student-split"),
    path(f"{STUDENT}/undo", student.undo, name="student-undo"),
    path(f"{STUDENT}/export", student.export, name="student-export"),
    path(f"{STUDENT}/erase", student.erase, name="student-erase"),
    path("staff/view-as", student.view_as, name="view-as"),
    path("staff/invite", staff.invite, name="invite"),
    path("staff/team", staff.team, name="staff-team"),
    path("staff/team/add", staff.add, name="staff-add"),
    path("staff/team/change", staff.change, name="staff-change"),
]
