import pytest
from jwcrypto.jwk import JWK

from tests.courses import client_for, make_course
from tests.lti import local_lms
from tests.lti.site import Site


@pytest.fixture(scope="session")
def tool_key():
    """Making one for each test would take longer than the test."""
    return JWK.from_pyca(local_lms.key("tool"))


@pytest.fixture
def unlinked(tmp_path, monkeypatch, tool_key):
    monkeypatch.setattr("grader.lti.connection._key", lambda root: tool_key)
    course = make_course(tmp_path)
    keys = client_for(course).get("/lti/keys").json()
    with local_lms.running("http://localhost", lambda: keys) as lms:
        yield Site(course, lms)


@pytest.fixture
def site(unlinked):
    unlinked.instructor.post(unlinked.offer())
    return unlinked
