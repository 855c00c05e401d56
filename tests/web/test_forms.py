"""What holds for every form: reloading does not repeat it, and nothing typed is lost."""

import re

import pytest
from playwright.sync_api import expect

from tests.addresses import ALLOWED
from tests.browsing import serving, visitor
from tests.courses import (
    DUE,
    book,
    client_for,
    hand_in,
    make_course,
    staff_member,
    standing,
    student,
)
from tests.web.test_access import fill

# isort: split
from django.contrib.sessions.models import Session
from django.db import transaction
from django.test import Client

from grader.course.grades.decisions import Staff
from grader.course.people import tokens

PASSWORD = "a long walk home"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path, written=True)


def test_no_form_is_answered_by_a_page(course):
    addresses = fill(course)
    for name, address in addresses.items():
        if "anonymous" not in ALLOWED[name] and not name.startswith("api_"):
            person = staff_member("instructor") if "instructor" in ALLOWED[name] else student(1)
            with transaction.atomic():
                response = Client.post(client_for(course, person), address)
                transaction.set_rollback(True)
            assert response.status_code != 200 or response.streaming, name


def test_a_forms_own_page_is_for_its_sender_until_their_next_form(course):
    client = client_for(course, student(1))
    address = Client.post(client, "/account/token").url
    token = re.search(r"grader_[\w-]+", client.get(address).text)[0]
    assert token in client.get(address).text and tokens.owner(token) == student(1)
    assert token not in str([one.get_decoded() for one in Session.objects.all()])
    assert client_for(course, student(1)).get(address).url == "/account/token"
    client.post("/account/token", {"revoke": ""})
    assert client.get(address).url == "/account/token"


def test_no_password_is_kept_nor_a_form_from_another_site(course):
    client = client_for(course)
    client.post("/account", {"old_password": PASSWORD, "other": "Kept."})
    assert "Kept." in str(client.session.load()) and PASSWORD not in str(client.session.load())
    client = client_for(course, student(1))
    client.handler.enforce_csrf_checks = True
    forged = client.post("/team", {"partner": "Forged"}, HTTP_REFERER="http://decoy.invalid/")
    assert forged.status_code == 403 and "Forged" not in client.get("/team").text


def test_a_regrade_request_survives_being_signed_out(course):
    hand_in(1, "ps1", DUE["ps1"])
    Staff(book(course), "ps1", "ta").publish(close=False)
    for origin in "/sets/ps1", "/sets/ps1/regrade?shown=0":
        client, sent = client_for(course), {"exercise": "total", "text": "My argument."}
        led = client.post("/sets/ps1/regrade", sent, HTTP_REFERER=origin)
        assert led.url == "/sign-in?next=/sets/ps1"
        client.force_login(student(1))
        assert "My argument.</textarea>" in client.get("/sets/ps1").text


def test_the_api_answers_in_json_whatever_is_wrong(course):
    client = client_for(course)
    for address in "/api", "/api/sets/", "/api/nothing":
        for response in client.get(address), client.post(address):
            assert (response.status_code, response.json()["error"]) == (404, "not_found")
    assert "Leave out the /" in client.get("/api/sets/").json()["message"]
    (course.root / "course.toml").write_text("broken")
    assert client.get("/api/sets").json()["error"] == "unavailable"


def test_a_token_survives_a_reload_and_a_mark_survives_being_signed_out(course, browser):
    marker, attempts = staff_member("ta"), [hand_in(n, "ps1", DUE["ps1"]) for n in (1, 2, 3)]
    own = client_for(course, student(1))
    marker.set_password(PASSWORD)
    marker.save()

    def sign_in(page):
        page.get_by_label("E-mail address").fill(marker.email)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

    def again_in_another_tab(page):
        page.context.clear_cookies(name="sessionid")
        tab = page.context.new_page()
        tab.goto("/sign-in")
        sign_in(tab)
        tab.wait_for_url("**/staff")

    with serving(course.root) as address:
        with visitor(browser, address, own) as page:
            page.goto("/account/token")
            page.get_by_role("button", name="Make a token").click()
            token = page.inner_text("#token")
            page.reload()
            assert tokens.owner(token) == student(1)
        with visitor(browser, address, client_for(course, marker)) as page:
            endings = [
                lambda page: page.context.clear_cookies(name="sessionid"),
                lambda page: page.context.clear_cookies(),
                again_in_another_tab,
            ]
            for number, (attempt, end) in enumerate(zip(attempts, endings, strict=True), 1):
                page.goto(f"/staff/sets/ps1/marking/why/{attempt}")
                page.keyboard.type("2cA long comment.")
                end(page)
                page.get_by_role("button", name="Save and go on").click()
                if end is not again_in_another_tab:
                    sign_in(page)
                expect(page.get_by_text("is not saved yet")).to_be_visible()
                expect(page.get_by_label("Comment")).to_have_value("A long comment.")
                assert standing(course, number, "ps1").state == "pending"
                page.keyboard.type("11")
                with page.expect_navigation():
                    page.keyboard.press("Enter")
                assert standing(course, number, "ps1").points == 3.5
