"""Whom the web server believes, and how much it takes."""

import signal

import pytest

from tests.courses import make_course
from tests.service.running import Service


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_is_believed_only_in_front_of_an_https_address(tmp_path, scheme):
    course = make_course(tmp_path / "course", policy=f'url = "{scheme}://localhost"')
    with Service(course.root) as service:
        forwarded = service.get("/static", **{"X-Forwarded-Proto": "neither"})
        assert forwarded.status == (400 if scheme == "https" else 404)
        secure = service.get("/health", **{"X-Forwarded-Proto": "https"})
        assert ("Strict-Transport-Security" in secure.headers) == (scheme == "https")
        assert service.get("/health", **{"Content-Length": "200000001"}).status == 413
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(60) == 0
    assert "Traceback" not in service.log
