"""A real service and a real browser, for the tests that follow a person's journey."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

GRADER = str(Path(sys.executable).with_name("grader"))
PHONE, DESK = {"width": 375, "height": 740}, {"width": 1280, "height": 860}


@contextlib.contextmanager
def chromium():
    """It can reach this machine and nothing else."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in this thread
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[rules])


@contextlib.contextmanager
def serving(root, *options, **environment):
    """Gives the service's address."""
    command = [GRADER, "serve", "--port", "0", *options]
    with subprocess.Popen(
        command, cwd=root, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in service.stdout)
            yield next(filter(None, found))[0]
        finally:
            service.terminate()


@contextlib.contextmanager
def visitor(browser, address, client=None):
    """A page, signed in as `client` is. Any script error or breach of the CSP fails the test."""
    context, complaints = browser.new_context(base_url=address, viewport=DESK), []
    for name, cookie in client.cookies.items() if client else ():
        context.add_cookies([{"name": name, "value": cookie.value, "url": address}])
    page = context.new_page()
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on(
        "console", lambda line: "Content Security" in line.text and complaints.append(line.text)
    )
    with contextlib.closing(context):
        yield page
    assert complaints == []


def inspect(page, name):
    """No serious axe-core finding, and no sideways scrolling on a phone.

    With SCREENSHOTS set to a folder, it keeps a picture of each width there."""
    page.wait_for_load_state()  # or it might be judged without its styles
    options = {"resultTypes": ["violations"], "iframes": False, "preload": False}
    findings = Axe().run(page, options=options).response["violations"]
    serious = [one for one in findings if one["impact"] in ("serious", "critical")]
    assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []
    for suffix, size in ("-phone", PHONE), ("", DESK):
        page.set_viewport_size(size)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}{suffix}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
