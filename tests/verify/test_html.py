"""`verify --html`, in a real browser."""

import dataclasses
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from jaxlint.report.html import page as render
from jaxlint.verify.table import Profile, Row
from tests.verify.forcing import PYTHON, documents, watched

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
HOSTILE = "</pre></script><img src=x onerror=alert(1)><script>alert(2)</script>&amp;"
PROGRAM = f"""\
import jax, numpy as np

total = jax.jit(lambda metrics: sum(metrics.values()))
metrics = {{}}
for name in ("loss", "<b onclick=alert(3)>"):
    metrics[name] = 1.0
    total(metrics)  # {HOSTILE}
for _ in range(3):
    jax.jit(lambda v: v * 2)(1.0)  # {HOSTILE}
"""

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    (folder / "<i>train.py").write_text(PROGRAM)
    options = ["--isolated", "--no-cache", "--python", PYTHON, "--html", "out/run.html"]
    command = [sys.executable, "-m", "jaxlint", "verify", *options, "--", "python", "<i>train.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def visit(browser):
    """Opens a file with the network off, and fails the test if the page misbehaves."""
    context, trouble = browser.new_context(offline=True), []

    def visit(path):
        page = context.new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert trouble == []


def test_the_page_has_the_sites_the_differences_and_the_findings(visit, folder):
    page = visit(folder / "out" / "run.html")
    seconds = [float(each.split()[0]) for each in page.locator(".seconds").all_inner_texts()]
    assert len(seconds) == 2 and seconds == sorted(seconds, reverse=True)
    assert "on cpu" in page.inner_text("header")
    assert page.locator("tr.again", has_text="jit was given a new lambda").count() == 2
    assert "JIT301" in page.inner_text("#findings h3")
    assert page.locator("#findings mark").first.inner_text() == "jax.jit(lambda v: v * 2)"
    for phase in ("trace", "lower", "compile", "again"):
        assert page.locator(f"#lanes path.{phase}").first.bounding_box()["width"] > 0


def test_the_users_text_stays_text(visit, folder):
    page = visit(folder / "out" / "run.html")
    text = page.text_content("body")
    assert HOSTILE in text and "gained key '<b onclick=alert(3)>'" in text
    assert "<i>train.py" in page.title()
    assert page.locator("img, [onclick], [onerror]").count() == 0
    assert page.locator("script").count() == 1


def test_light_and_dark_both_keep_their_contrast(visit, folder):
    page, brightness = visit(folder / "out" / "run.html"), {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        brightness[scheme] = page.evaluate(
            "['color', 'backgroundColor']"
            ".map(name => +getComputedStyle(document.body)[name].match(/\\d+/))"
        )
    assert brightness["light"][0] + 150 < brightness["light"][1]
    assert brightness["dark"][1] + 150 < brightness["dark"][0]


def two_thousand_compiles(folder):
    """A real run's builds, repeated."""
    profile = watched([], folder / "<i>train.py").profile
    row = max(profile.rows, key=lambda row: row.compiles)

    def moved(number):
        build = row.builds[-1]
        shift, origin = number - build.events[0].start, build.origin._replace(execution=number)
        events = [
            each._replace(start=each.start + shift, end=each.end + shift) for each in build.events
        ]
        return dataclasses.replace(build, origin=origin, events=events)

    rows = [
        Row([moved(n) for n in range(first, first + 100)], row.span)
        for first in range(0, 2000, 100)
    ]
    return Profile(rows, 0.0, 2000.0, profile.jax_version, "cpu")


def test_a_mark_among_two_thousand_can_be_found_by_zooming(visit, folder):
    path = folder / "large.html"
    path.write_text(render(two_thousand_compiles(folder), [], documents, "large"), encoding="utf-8")
    assert path.stat().st_size < 1_500_000
    page = visit(path)
    assert page.locator("tbody tr").count() == 2000
    lane = page.locator("#lanes svg").first.bounding_box()
    height = lane["y"] + lane["height"] / 2
    page.mouse.move(lane["x"] + lane["width"] * 0.51, height)
    page.mouse.down()
    page.mouse.move(lane["x"] + lane["width"] * 0.54, height)
    page.mouse.up()
    start, _, length, _ = map(float, page.get_attribute("#lanes svg", "viewBox").split())
    assert (start, length) == (pytest.approx(1020, abs=5), pytest.approx(60, abs=5))
    page.mouse.click(lane["x"] + lane["width"] * (1050 - start) / length, height)
    assert "jit was given a new lambda" in page.inner_text("#pointed")
    assert page.inner_text("#site-11 tr.chosen td") == "51"
    page.click("#unzoom")
    assert page.get_attribute("#lanes svg", "viewBox") == "0 0 2000 1"
    page.fill("#filter", "no such text")
    assert page.locator(".site:visible").count() == 0
