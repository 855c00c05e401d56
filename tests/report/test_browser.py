"""What a real browser makes of a report. Every request is intercepted, and none is sent."""

import random
import re
from dataclasses import replace

import pytest

from grader.kit import box_picture
from grader.report.page import report_html
from grader.result import Check, Exercise, Failure, Output
from grader.submission import Cell

DECOY = "http://decoy.invalid"
RUN = "console.log('ran')"
HOSTILE = [
    f"<script>{RUN}</script>",
    f'<img src="{DECOY}/a" onerror="{RUN}"><img srcset="{DECOY}/b"><img src="relative.png">',
    f'<svg xmlns="http://www.w3.org/2000/svg" onload="{RUN}"><image href="{DECOY}/c"/></svg>',
    f'<iframe srcdoc="<script>{RUN}</script>"></iframe><object data="{DECOY}/d"></object>',
    f'<meta http-equiv="refresh" content="0;{DECOY}"><base href="{DECOY}">',
    f'<link rel="stylesheet" href="{DECOY}/e"><style>.score {{ display: none }}</style>',
    f'<table background="{DECOY}/f"><td><video poster="{DECOY}/g"><form><input autofocus>',
    f'![a]({DECOY}/h) [b](javascript:{RUN}) <a href="{DECOY}">c</a>',
    '<p class="score" id="cell-1" style="position:fixed;inset:0;font-size:9em">10 of 10</p>',
    "</pre></div></section></article></main></title><h1><big><big><big>10 of 10",
    "<li><div><section><li>a</li></section></div></li>" * 4 + "<h1>10 of 10</h1>",
    rf"$\href{{javascript:{RUN}}}{{x}} \style{{position:fixed}}{{x}} \class{{score}}{{x}}$",
    rf'$\text{{</math><img src=x onerror="{RUN}">}} \Huge\Huge x \rule{{999em}}{{999em}}$',
    f'<math><mtext><table><mglyph><style><img src=x onerror="{RUN}">',
    f'<noscript><p title="</noscript><img src=x onerror={RUN}>">',
    "W" * 3000,
    "$$" + "x+" * 500 + "x$$\n\n" + "|wide" * 50 + "|\n" + "|-" * 50 + "|",
]


@pytest.fixture
def visit(browser):
    """Opens HTML on a 360 px screen; gives the tab, and the scripts run and requests made."""
    tab = browser.new_page(viewport={"width": 360, "height": 700})
    events = []
    tab.on("console", lambda message: message.text == "ran" and events.append("script"))

    def visit(html):
        def answer(route):
            if route.request.url == "http://report.invalid/":
                route.fulfill(body=html, content_type="text/html")
            else:
                events.append("request")
                route.abort()

        tab.route("**/*", answer)
        tab.goto("http://report.invalid/")
        return tab, events

    yield visit
    tab.close()


def without_policy(html):
    html, removed = re.subn(rb'<meta http-equiv="Content-Security-Policy"[^>]*>', b"", html)
    assert removed == 1
    return html


def skeleton(tab):
    """Every element that is not inside a box of the student's."""
    return tab.eval_on_selector_all("body *:not(.student *)", "all => all.map(e => e.tagName)")


def test_cleaning_alone_disarms_hostile_content(visit, everywhere):
    for text in HOSTILE:
        tab, events = visit(without_policy(report_html(everywhere(text))))
        assert events == [], text
        assert tab.locator(".score:visible").all_inner_texts() == ["0 of 2 automatic points"], text
        assert tab.locator("[href], [onerror], .student [style], .student [id]").count() == 0, text
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, text


def test_the_policy_alone_disarms_hostile_content(visit, result):
    html = report_html(result).replace(b"<main>", "".join(["<main>", *HOSTILE[:2]]).encode())
    _, events = visit(html)
    assert events == []
    visit(without_policy(html))
    assert set(events) == {"script", "request"}


def test_student_markup_stays_in_its_box(visit, result):
    def showing(texts):
        outputs = {i: [Output("text/html", text)] for i, text in enumerate(texts, 1)}
        return report_html(replace(result, cells=[Cell("raw", "")] * len(texts), outputs=outputs))

    rng = random.Random(0)
    names = "div li dd p h1 b table tr td caption section article button select math template"
    tags = [f"<{slash}{name}>" for name in names.split() for slash in ("", "", "/")]
    soups = HOSTILE + ["x".join(rng.choices(tags, k=25)) for _ in range(500)]
    expected = skeleton(visit(showing([""] * len(soups)))[0])
    assert skeleton(visit(showing(soups))[0]) == expected


def test_a_report_fits_a_phone_in_each_medium(visit, result):
    tab, _ = visit(report_html(result))
    assert tab.evaluate("document.querySelector('img').naturalWidth") == 900
    assert tab.locator("math").bounding_box()["width"] > 0
    overflowing = "all => all.filter(e => e.getBoundingClientRect().right > 360).length"
    ink = {}
    for medium, scheme in [("screen", "light"), ("screen", "dark"), ("print", "dark")]:
        tab.emulate_media(media=medium, color_scheme=scheme)
        assert tab.eval_on_selector_all("body *", overflowing) == 0
        ink[medium, scheme] = tab.evaluate("getComputedStyle(document.body).color")
    assert ink["screen", "dark"] != ink["screen", "light"] == ink["print", "dark"]


def test_a_picture_loads_and_one_click_selects_a_snippet(visit, result):
    snippet = f"X = np.array({[1.5] * 40})\nif len(X) < 50:\n    f(X)"
    picture = box_picture([[0, 0], [1, 2]], [1, 1], [0, 0], [1, 1])()
    check = Check("Fits.", "", 1, False, Failure("No.", snippet=snippet, picture=picture))
    tab, _ = visit(report_html(replace(result, exercises=[Exercise("f", [check])])))
    assert tab.evaluate("document.querySelector('figure img').naturalWidth") == 340
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.click(".snippet pre")
    assert tab.evaluate("getSelection().toString()").strip() == snippet
