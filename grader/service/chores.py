"""Verifies, releases and compares a whole set."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone

from grader.batch.workers import Task
from grader.course.decisions import note
from grader.course.folder import Course
from grader.course.gradebook import Gradebook
from grader.course.models import Chore, Release
from grader.course.runs import storable
from grader.service import tasks

log = logging.getLogger(__name__)


def do(chore: Chore, course: Course, on_a_worker: Callable[[Task], Any]) -> None:
    name = chore.problem_set_id
    if chore.kind == Chore.Kind.SIMILAR:
        from grader.course.similarity import similar
        from grader.similarity import pairs_page

        pairs = similar(Gradebook(course, name), name, on_a_worker(tasks.notebooks))
        return finish(chore, page=pairs_page(course.assignment(name).title, pairs))
    claims, release = on_a_worker(tasks.verify)
    with transaction.atomic():
        if release and chore.kind == Chore.Kind.RELEASE:
            Release(problem_set_id=name, **release).save()
            note(f"released version {release['fingerprint'][:12]}", chore.by, problem_set_id=name)
        finish(chore, claims=claims)
    return None


def finish(chore: Chore, error: str = "", **fields: Any) -> None:
    row = Chore.objects.filter(pk=chore.pk)
    row.update(done_at=timezone.now(), error=storable(error), **fields)
    outcome = f"failed: {error}" if error else "is done."
    log.info("%s: “%s”, asked for by %s, %s", chore.problem_set_id, chore.kind, chore.by, outcome)
