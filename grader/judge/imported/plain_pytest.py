"""The fixtures of a notebook set under plain pytest. Its solutions run in the sandbox."""

from collections.abc import Iterator
from contextlib import closing

import pytest

from grader.assignment import Assignment
from grader.judge.imported.caller import SharingCaller
from grader.judge.imported.examination import go_to
from grader.judge.imported.fixtures import SharingSandbox
from grader.judge.imported.handles import SharingStudent
from grader.judge.imported.plugin import beside_the_data
from grader.judge.places import Places
from grader.sandbox.host.notebook import Notebook
from grader.sandbox.host.session import Session
from grader.sandbox.host.warm_parent import WarmParent


def register_fixtures(assignment: Assignment, node: pytest.Collector) -> None:
    cells = assignment.solutions.cells if assignment.solutions else []
    places = Places(assignment.slots, cells)

    def _worked() -> Iterator[Session]:
        with assignment.start_zygote(trusted=True) as zygote, closing(WarmParent(zygote)) as parent:
            notebook = Notebook(parent, assignment.setup, cells, assignment.data)
            with closing(Session(parent, notebook)) as session:
                yield session

    def _seat(request: pytest.FixtureRequest, _worked: Session) -> Iterator[SharingCaller]:
        marker = request.node.get_closest_marker("exercise")
        caller = SharingCaller(_worked, assignment.limits, ())
        go_to(places.of(marker.args[0] if marker and marker.args else ""), cells, caller)
        with beside_the_data(assignment.folder, caller):
            yield caller

    def student(_seat: SharingCaller) -> SharingStudent:
        return SharingStudent(_seat)

    def sandbox(_seat: SharingCaller) -> SharingSandbox:
        return SharingSandbox(_seat)

    pytest.register_fixture(name="_worked", func=_worked, node=node, scope="session")
    for fixture in _seat, student, sandbox:
        pytest.register_fixture(name=fixture.__name__, func=fixture, node=node)
