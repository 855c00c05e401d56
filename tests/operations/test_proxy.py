"""The manual's nginx configuration, before the real service."""

import re
import shutil
import socket
import subprocess
from http.cookies import SimpleCookie

import pytest
import urllib3

from tests import courses
from tests.courses import notebook, student
from tests.manual import DOCS
from tests.service.running import Program, Service, graded, open_set, wait_until
from tests.sets import DOUBLE, TOTAL

# isort: split
from grader.web.accounts.signing_in import FOR_ACCOUNT_AT_ADDRESS
from grader.web.app import configure

PASSWORD = "a long walk home"
KINDS = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
CERTIFY = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out fullchain.pem "
    "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
)


def nginx(folder, port, upstream):
    site = re.search(r"(?s)```nginx\n(.*?)```", (DOCS / "deployment.md").read_text())[1]
    site = site.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:8000", upstream)
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in KINDS)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}"
        f"http {{ access_log off; {temporary} {site.replace('/etc/ssl/grader', str(folder))} }}"
    )
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    return Program(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"], folder)


def cookies(response):
    return SimpleCookie("; ".join(response.headers.getlist("Set-Cookie")))


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not on PATH")
def test_secure_cookies_the_clients_address_and_a_large_upload(tmp_path):
    def visitor(address="127.0.0.1"):
        trusted = tmp_path / "fullchain.pem"
        return urllib3.PoolManager(ca_certs=trusted, source_address=(address, 0), retries=False)

    def sign_in(address, password, **headers):
        token = cookies(visitor(address).request("GET", f"{site}/sign-in"))["csrftoken"]
        assert token["secure"]
        form = {"username": "0012001", "password": password, "csrfmiddlewaretoken": token.value}
        headers |= {"Cookie": f"csrftoken={token.value}", "Origin": site}
        return visitor(address).request("POST", f"{site}/sign-in", fields=form, headers=headers)

    with socket.create_server(("127.0.0.1", 0)) as free:
        site = f"https://127.0.0.1:{(port := free.getsockname()[1])}"
    configure(course := courses.make_course(tmp_path / "course", due={}, policy=f'url = "{site}"'))
    open_set("ps1")
    (first := student(1)).set_password(PASSWORD)
    first.save()
    with Service(course.root, "--workers", "1") as service, nginx(tmp_path, port, service.address):
        wait_until((tmp_path / "pid").exists, 30)
        for _ in range(FOR_ACCOUNT_AT_ADDRESS):
            sign_in("127.0.0.2", "wrong")
        claiming = {"X-Forwarded-For": "127.0.0.3"}
        session = cookies(sign_in("127.0.0.2", PASSWORD, **claiming))["sessionid"].value
        told = visitor().request(
            "GET", f"{site}/sign-in", headers={"Cookie": f"sessionid={session}"}
        )
        assert b"too many wrong passwords" in told.data
        welcome = sign_in("127.0.0.3", PASSWORD)
        assert (welcome.status, cookies(welcome)["sessionid"]["secure"]) == (302, True)
        assert welcome.headers["Location"] == "/"
        assert "Strict-Transport-Security" in welcome.headers
        service.http, service.address = visitor(), site
        number = service.upload(1, notebook(TOTAL, DOUBLE) + b" " * 5_000_000)
        assert graded([number]) == [{"total": 2, "double": 1}]
