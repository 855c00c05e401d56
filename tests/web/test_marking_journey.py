"""A TA in a real browser, from the LMS's download to the last request."""

import re
from datetime import datetime

from playwright.sync_api import expect

from tests import lms_files
from tests.browsing import inspect, serving, visitor
from tests.courses import (
    client_for,
    hand_in,
    make_course,
    notebook,
    staff_member,
    standing,
    student,
)
from tests.marking_files import photo, red_pdf
from tests.sets import DOUBLE, TOTAL

# isort: split
from grader.course.folder import Course
from grader.course.grades.decisions import Staff
from grader.course.grades.gradebook import Gradebook
from grader.course.models import Decision, RegradeRequest

expect.set_options(timeout=30_000)  # the first upload waits for the graders to start

PROBLEM = "## Total {#total}\n## Double {#double}\n## Why is the order free? {#why}"
PROOF = "As $a + b = b + a$, the order is free. <img src=x onerror=alert(1)></div></section>"
CENTRE = """image => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(image, 0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data].map(value => value > 127);
}"""
#: Whether each of two clicks was held back.
TWICE = """button => {
    const held = [];
    addEventListener("submit", event => held.push(event.defaultPrevented));
    button.click();
    button.click();
    return held;
}"""


def download(folder):
    files = {"work.ipynb": notebook(TOTAL, DOUBLE, why=PROOF), "a.pdf": red_pdf(), "b.png": photo()}
    by_student = {1: files, 2: files, 3: {"work.ipynb": notebook(TOTAL, DOUBLE)}}
    by_student |= {4: {"work.ipynb": b"\0\1"}, 77: files}
    works = [
        lms_files.Work(lms_files.student(number), own, datetime(2025, 3, 15, 12))
        for number, own in by_student.items()
    ]
    (folder / "all.zip").write_bytes(lms_files.moodle_zip(works))
    (folder / "sheet.csv").write_bytes(lms_files.moodle_grading_worksheet(works))


def test_a_tas_journey(tmp_path, browser):
    course, dialogs = make_course(tmp_path / "course", students=6, written=True), []
    (course.root / "assignments/ps1/problem.md").write_text(PROBLEM)
    download(tmp_path)
    client = client_for(course, staff_member("ta"))
    with serving(course.root) as address, visitor(browser, address, client) as page:
        page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
        upload(page, tmp_path)
        review(page)
        mark(page, course)
        reply(page, course)
        page.get_by_role("link", name="Similarity").click()
        page.get_by_role("button", name="Compare the submissions").click()
        expect(page.frame_locator("iframe").locator("h1")).to_be_visible()
        inspect(page, "marking-similar")
    assert dialogs == []


def upload(page, folder):
    page.goto("/")
    page.get_by_role("link", name="Sums").first.click()
    page.locator("[name=download]").set_input_files(folder / "all.zip")
    page.locator("[name=times]").set_input_files(folder / "sheet.csv")
    page.get_by_role("button", name="Upload and grade").click()
    expect(page.get_by_role("row", name="Student 004")).to_contain_text("Unreadable")
    inspect(page, "marking-set")
    page.get_by_label("The student of attempt").fill("0012005")
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_role("row", name="Student 005")).to_contain_text("3 so far")
    for name in "ps2", "ps3":
        hand_in(6, name, "2025-03-15 12:00")
    page.get_by_role("link", name="Problem sets").click()
    expect(page.get_by_role("link", name="to mark")).to_have_text(["4 to mark", *["1 to mark"] * 2])
    inspect(page, "marking-sets")


def review(page):
    page.get_by_role("link", name="2 to review").click()
    inspect(page, "marking-review")
    page.get_by_role("link", name="Start reviewing").click()
    expect(page.frame_locator("iframe").get_by_text("Needs review")).to_be_visible()
    inspect(page, "marking-submission")
    page.get_by_role("button", name="Accept the score").click()
    page.get_by_label("Points").fill("0")
    page.get_by_label("Reason").fill("No readable file came.")
    page.get_by_role("button", name="Save the points").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def mark(page, course):
    def press(*keys):
        """The last of them leads to another page."""
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    page.get_by_role("link", name="Marking").first.click()
    page.get_by_role("button", name="Add the share").click()
    inspect(page, "marking-questions")
    page.get_by_role("link", name="Mark why").click()
    first = standing(course, 1, "ps1").history.counted.id
    page.goto(f"/staff/sets/ps1/marking/why/{first}")
    expect(page.locator("article math")).to_be_visible()
    pictures = page.locator(".attached img")
    expect(pictures).to_have_count(2)
    for picture, colour in zip(pictures.all(), [[1, 0, 0, 1], [0, 0, 1, 1]], strict=True):
        picture.evaluate("image => image.decode()")
        assert picture.evaluate(CENTRE) == colour
    assert "Student 00" not in page.content()
    page.keyboard.type("122cWhich 2 sums?")
    expect(page.locator("#sum")).to_have_text("1")
    page.get_by_role("link", name="Show whose").click()
    expect(page.locator("#who")).to_have_text("Student 001")
    page.get_by_text("Change the rubric").click()
    page.get_by_label("Points").first.fill("2")
    page.get_by_label("Step 2").fill("Uses it")
    page.get_by_label("Points").first.focus()
    press("Enter")
    inspect(page, "marking-confirm")
    page.get_by_role("button", name="Make the change").click()
    expect(page.locator("#sum")).to_have_text("2")
    expect(page.get_by_role("checkbox", name="Uses it")).to_be_visible()
    expect(page.get_by_label("Comment")).to_have_value("Which 2 sums?")
    page.reload()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.type("1cWhich 2 sums?")
    page.keyboard.press("Escape")
    page.keyboard.type("an22")
    expect(page.locator("#question")).to_contain_text("Why is the order free?")
    expect(page.locator("#code")).to_contain_text("def total")
    page.clock.install()
    page.clock.pause_at(datetime(2999, 1, 1))  # the next page stays in its first second
    press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_contain_text("got 2 of 2.5")
    page.clock.resume()
    inspect(page, "marking-answer")
    assert Decision.objects.filter(kind="mark").count() == 1
    press("b")
    expect(page.get_by_label("Comment")).to_have_value("Which 2 sums?")
    for _ in range(2):
        seen = page.url.partition("?")[0]
        press("s")
        press("b")
        assert page.url.partition("?")[0] == seen
        press("s")
    rival = int(re.search(r"why/(\d+)", page.url)[1])
    Staff(Gradebook(Course(course.root)), "ps1", "a colleague").mark(rival, "why", [1], "So.")
    press("2", "q", "Enter")
    expect(page.locator(".rival")).to_contain_text("So.")
    inspect(page, "marking-conflict")
    page.clock.run_for(1000)
    press("Enter")
    press("2", "q", "Enter")
    press("2", "q", "Enter")
    expect(page.get_by_text("are all marked")).to_be_visible()
    parts = [standing(course, number, "ps1").parts[-1] for number in (1, 2, 3, 5)]
    assert [part.points for part in parts] == [2, 0.5, 0.5, 0.5]
    assert {part.comment for part in parts} == {"Which 2 sums?"}


def reply(page, course):
    attempt = standing(course, 2, "ps1").history.counted.id
    RegradeRequest.objects.create(
        submission_id=attempt, person=student(2), exercise="why", text="The law is in my PDF."
    )
    page.get_by_role("link", name="Requests").click()
    inspect(page, "marking-requests")
    page.get_by_role("link", name="Student 002").click()
    page.get_by_label("Reply").fill("So it is.")
    page.get_by_label("New points").fill("2.5")
    inspect(page, "marking-request")
    expect(page.frame_locator("iframe").locator(":target")).to_contain_text("You wrote")
    assert page.get_by_role("button", name="Send the reply").evaluate(TWICE) == [False, True]
    page.get_by_role("button", name="Make the change").click()
    expect(page.get_by_text("Answered")).to_be_visible()
    assert standing(course, 2, "ps1").points == 5.5
