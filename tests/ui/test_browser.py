"""The walk-through in headless Chromium. Screenshots go to the folder in LEMOO_SCREENSHOTS, if it is set."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import LEMOO

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on the PATH")
expect.set_options(timeout=120_000)

NAME = "<img src=x onerror=alert(1)></script><b>"
AWKWARD = f"""
from desdeo_lemoo import FunctionProblem
from desdeo_lemoo.problems import dtlz
problem = FunctionProblem(
    lambda x: dtlz(2, 10, 30).model(x)[0], [0] * 30, [1] * 30, ideal=[0] * 10, nadir=[1] * 10, label={NAME!r},
    variable_names=[{NAME!r}] + [f"the thickness of member {{i}} in the frontal structure" for i in range(29)],
    objective_names=[{NAME!r}] + [f"the acceleration-induced biomechanical damage of occupant {{i}}" for i in range(9)],
)
"""


@contextmanager
def serving(folder, *arguments):
    command = [*LEMOO, "serve", *arguments, "--port", "0", "--no-browser", "--seed", "1"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.kill()


@pytest.fixture
def page():
    """Fails the test on any script error, dialog, or request that would leave this computer."""
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(
            viewport={"width": 1400, "height": 980}
        )
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")) or faults.append(r.url),
        )
        yield page
    assert not faults


def screenshot(page, name, **options):
    if folder := os.environ.get("LEMOO_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", **{"full_page": True} | options)


def download(page, label, path):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    started.value.save_as(path)
    return path


def idle(page):
    expect(page.locator("#working")).to_be_hidden()


def test_the_whole_walk_through(page, tmp_path):
    with serving(tmp_path, "crash", "--budget", "400") as address:
        page.goto(address)
        page.locator("#objective-0").fill("heavy")
        idle(page)
        page.keyboard.press("Enter")
        expect(page.locator("#objective-0-error")).to_have_text("Type a number, with a point for decimals.")
        expect(page.locator("#objective-0")).to_be_focused()
        for text in ("1650", "7", "0.05"):  # by keyboard alone: each box follows its slider
            page.keyboard.press("Control+A")
            page.keyboard.type(text)
            page.keyboard.press("Tab")
            page.keyboard.press("Tab" if text != "0.05" else "Enter")
        expect(page.locator("#answer-title")).to_have_text("Answer 1")
        expect(page.locator("#badges")).to_have_text("Certified")
        expect(page.locator("#leading")).to_contain_text("1668.88")
        expect(page.locator(".js-plotly-plot")).to_have_count(4)

        expect(page.locator("#inside")).to_have_text("Inside the region")
        page.locator("#variable-1").fill("9")
        page.keyboard.press("Enter")
        expect(page.locator("#variable-1-error")).to_have_text("This must be from 1 to 3.")
        page.get_by_role("slider", name="x2").press("Home")
        expect(page.locator("#inside")).to_have_text("Outside the region")
        page.get_by_role("button", name="Evaluate this design").click()
        expect(page.locator("#what-if")).to_contain_text("outside the region")
        screenshot(page, "answer")

        page.get_by_role("button", name="Try improving mass").dblclick()
        expect(page.locator("#answer-title")).to_have_text("Answer 2")
        screenshot(page, "page", full_page=False)
        page.locator("#compare").select_option("1")
        expect(page.locator("#comparison")).to_contain_text("The second is better in mass")

        page.get_by_role("button", name="Rank designs").click()
        page.get_by_role("button", name="Find designs to rank").click()
        page.get_by_role("button", name="Send the ranking").click()
        expect(page.locator("#ranking-error")).to_contain_text("The ranking is empty")
        page.get_by_label("Place of Design B").select_option("1")
        page.get_by_label("Place of Design A").select_option("2")
        page.get_by_role("button", name="Send the ranking").click()
        expect(page.locator("#plot-preference")).to_contain_text("prefers A")
        screenshot(page, "ranking")

        page.get_by_role("button", name="Answer 1").click()
        expect(page.locator("#answer-title")).to_have_text("Answer 1")
        page.get_by_role("button", name="Choose this design").click()
        expect(page.locator("#badges")).to_contain_text("Your final design")
        page.reload()
        expect(page.locator("#answer-title")).to_have_text("Answer 1")

    with serving(tmp_path, "crash") as address:
        page.set_viewport_size({"width": 380, "height": 800})
        page.goto(address)
        expect(page.locator("#history li")).to_have_count(3)
        expect(page.locator("#history")).to_contain_text("Chosen")
        expect(page.locator(".js-plotly-plot")).to_have_count(4)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        screenshot(page, "narrow")
        assert len(download(page, "Answers (CSV)", tmp_path / "a.csv").read_bytes().splitlines()) == 4
        assert download(page, "Saved run", tmp_path / "copy").read_bytes().startswith(b'{"format"')
        report = download(page, "Report", tmp_path / "report.html")

    page.set_viewport_size({"width": 1000, "height": 900})
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.locator("main")).to_contain_text("The chosen design")
    screenshot(page, "report")


def test_many_long_and_hostile_names_stay_text_and_a_search_can_be_stopped(page, tmp_path):
    (tmp_path / "model.py").write_text(AWKWARD)
    with serving(tmp_path, "model.py:problem", "--budget", "1000000") as address:
        page.goto(address)
        expect(page.locator("#objective-9")).to_be_visible()
        idle(page)
        page.get_by_role("button", name="Find the best design").click()
        expect(page.locator("#status")).to_have_text(re.compile(r"Searching: [\d,]{3,} evaluations"))
        page.get_by_role("button", name="Stop early").click()
        expect(page.locator("#leading")).to_contain_text("stopped early")
        screenshot(page, "awkward")
        for url in (address, download(page, "Report", tmp_path / "report.html").as_uri()):
            page.goto(url)
            expect(page.locator("h1")).to_have_text(NAME)
            expect(page.locator(".js-plotly-plot").nth(1)).to_contain_text(NAME)
            assert page.locator("img").count() == 0
