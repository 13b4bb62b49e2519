"""The page in headless Chromium. Screenshots go to the folder in LEMOO_SCREENSHOTS, if it is set."""

import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
import uvicorn
from fastapi import FastAPI
from playwright.sync_api import expect, sync_playwright

from desdeo_lemoo import Bounds, Choice, FunctionProblem, Integer, Levels, Real, Simulation, write_report
from desdeo_lemoo.problems import dtlz, example
from desdeo_lemoo.ui.page.server import create_app
from tests.helpers import LEMOO, method_for, two_wells, wells

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on the PATH"),
    pytest.mark.slow,
]
expect.set_options(timeout=30_000)

NAME = "<img src=x onerror=alert(1)></script><b>"
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
LABORATORY = """
maximize = ["yield"]
minimize = ["cost"]
[variables]
ligand = { choices = ["PPh3", "XPhos"] }
temperature = { lower = 60, upper = 120, unit = "C" }
"""


@contextmanager
def serving(method, port=0):
    app = method if isinstance(method, FastAPI) else create_app(method)
    with socket.create_server(("127.0.0.1", port)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    """Fails the test on any script error, dialog, or request that would leave this computer."""
    faults, local = [], ("http://127.0.0.1:", "file:", "data:", "blob:")
    with browser.new_context(viewport=WIDE) as context:
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        yield context.new_page()
    assert not faults


def screenshot(page, name):
    if folder := os.environ.get("LEMOO_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, label, path):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    started.value.save_as(path)
    return path


def aspire(page, *values):
    for i, value in enumerate(values):
        page.locator(f"#objective-{i}").fill(str(value))


def visit(page, address):
    page.goto(address)
    expect(page.locator("#budget")).to_be_visible()
    expect(page.locator("#working")).to_be_hidden()


def cut_off(page):
    """What is wider than its place."""
    is_cut = "node => node.scrollWidth > node.clientWidth + 1"
    return page.evaluate(f"[...document.querySelectorAll('html, .text, .card')].filter({is_cut}).map(n => n.outerHTML)")


def bracket(thickness, ribs, bolt, metal):
    strength = thickness * (1 + ribs / 4) * {"steel": 2, "brass": 1}[metal]
    return {"mass": thickness + ribs / 2 + bolt / 10, "strength": strength, "stress": 60 / bolt / thickness}


def test_a_decision_from_aspirations_to_the_report(page, tmp_path):
    variables = {
        "thickness": Real(0.1, 10, log=True, unit="mm"),
        "ribs": Integer(0, 4),
        "bolt": Levels([4, 6, 10], unit="mm"),
        "metal": Choice(["brass", "steel"]),
    }
    problem = Simulation(
        bracket, variables, minimize=["mass"], maximize=["strength"], constraints=["stress <= 20"],
        ideal=[1, 40], nadir=[13, 1],
    )  # fmt: skip
    with serving(method_for(problem)) as address:
        visit(page, address)
        expect(page.locator("#aspirations")).to_contain_text("strength ↑ maximise")
        aspire(page, "light", 25)
        page.keyboard.press("Enter")
        expect(page.locator("#objective-0-error")).to_have_text("Type a number, with a point for decimals.")
        aspire(page, 5)
        page.locator("#budget").fill("50")
        page.keyboard.press("Enter")
        expect(page.locator("#answer-title")).to_have_text("Answer 1")
        for part in ("#found", "#ranges", "#chart", "#trade-offs", "#send"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        expect(page.locator("#ranges")).to_contain_text("steel")
        spent = page.locator("#spent").inner_text()
        assert int(spent.split()[0]) <= 50

        aspire(page, 12, 40)  # the heaviest design is the strongest
        expect(page.locator("#expected-1")).to_have_text(re.compile(r"Preview: (3[5-9]|4[01])"))
        screenshot(page, "answer")
        press(page, "Open it")
        expect(page.get_by_label("metal")).to_have_value("1")

        page.locator("#chart .trace").first.locator(".point").first.click(force=True)
        expect(page.locator("#design-badges")).to_contain_text(re.compile(r"Design \d+, evaluated"))
        page.locator("#variable-0").fill("99")
        expect(page.locator("#variable-0-error")).to_have_text("This must be from 0.1 to 10.")
        expect(page.locator("#design-badges")).to_be_empty()
        page.get_by_label("metal").select_option(label="brass")
        page.get_by_label("bolt (mm)", exact=True).select_option(label="4")
        page.locator("#variable-0").fill("0.25")
        expect(page.locator("#design-badges")).to_contain_text("Predicted")
        expect(page.locator("#spent")).to_have_text(spent)
        press(page, "Evaluate this design")
        expect(page.locator("#design-badges")).to_contain_text("Not feasible")
        expect(page.locator("#design-result")).to_be_focused()
        page.reload()
        expect(page.locator("#design-text")).to_contain_text("-40 (BROKEN)")
        expect(page.locator("#variable-0")).to_have_value("0.25")
        screenshot(page, "what-if")
        page.locator("#variable-0").fill("3.21")
        expect(page.locator("#design-badges")).to_contain_text("Predicted")
        expect(page.locator("#design-badges")).not_to_contain_text("Not feasible")

        page.get_by_label("Set hard limits too").check()
        page.get_by_label("Hard limit of mass").fill("3")
        page.get_by_role("button", name="Find the best design").dblclick()
        expect(page.locator("#answer-title")).to_have_text("Answer 2")
        expect(page.locator("#found")).to_contain_text("At most")
        press(page, "Compare")
        expect(page.locator("#comparison")).to_contain_text("Against answer 1, answer 2 is better in mass")

        held = []
        page.route("**/answers/1/overview", lambda route: held.append(route), times=1)
        press(page, "Answer 1")
        press(page, "Answer 2")
        with page.expect_response("**/answers/2/overview"):
            held[0].continue_()
        expect(page.locator("#answer-title")).to_have_text("Answer 2")
        page.goto(f"{address}#1")
        expect(page.locator("#answer-title")).to_have_text("Answer 1")
        expect(page.locator("#objective-0")).to_have_value("5")
        expect(page.get_by_label("Set hard limits too")).not_to_be_checked()

        press(page, "Alternatives")
        page.locator("#offers").get_by_role("button", name="Choose design").last.click()
        expect(page.locator("#badges")).to_contain_text("instead")
        expect(page.locator("#choice-title")).to_be_focused()
        answers = pd.read_csv(download(page, "Answers (CSV)", tmp_path / "answers.csv"))
        assert answers.answer.tolist() == [1, 1, 2] and answers.chosen.tolist() == [False, True, False]
        page.set_viewport_size(NARROW)
        for tab in ("Summary", "What if", "Alternatives", "Compare", "Why"):
            press(page, tab)
            page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
            assert not cut_off(page)
        expect(page.locator("#section-rules .js-plotly-plot")).to_be_visible()
        report = download(page, "Report", tmp_path / "report.html")
    page.goto(report.as_uri())
    expect(page.locator("main")).to_contain_text("The chosen design")
    assert not cut_off(page)


def test_a_choice_by_keyboard_is_warned_of_a_limit_and_offered_its_test(page):
    method = method_for(example("river-pollution"), budget=40, total_budget=130)
    method.start()
    scale = method.scale
    worst = {
        "lower" if scale.maximize[0] else "upper": {scale.names[0]: round((scale.ideal[0] + scale.nadir[0]) / 2, 1)}
    }
    method.iterate(Bounds(**worst, point=[scale.nadir[0], *scale.ideal[1:]]))
    values = method.run.archive.objectives
    with serving(method) as address:
        visit(page, address)
        for size in (NARROW, WIDE):
            page.set_viewport_size(size)
            for name in scale.names:
                expect(page.locator("#chart")).to_contain_text(re.compile(" ?".join(map(re.escape, name.split()))))
            assert not re.search(r"[1-9]\d{10}", page.locator("main").inner_text())
        front = page.request.get(f"{address}api/front?predicted=false").json()
        beyond = max(front, key=lambda point: scale.sign[0] * values[point["number"] - 1, 0])["number"]
        page.locator("#chart-designs").focus()
        page.keyboard.type(f"Design {beyond}:")
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        press(page, f"Choose design {beyond}")
        expect(page.locator("#notice")).to_contain_text("Misses the hard limit")
        press(page, "Choose it anyway")
        expect(page.locator("#choice .bad")).to_be_visible()
        expect(page.locator("#choice .good")).to_have_count(0)
        screenshot(page, "choice")
        press(page, "Choose this design")
        page.locator("#choice").get_by_role("button", name="Test the ranges with up to 90").click()
        expect(page.locator("#ranges-title")).to_be_focused()
        expect(page.locator("#choice-test")).to_be_hidden()
        assert 40 < method.spent <= 130 and method.chosen is not None


def test_a_typed_ranking_is_never_lost_without_a_word(page):
    with serving(method_for(wells(), budget=20)) as address:
        visit(page, address)
        press(page, "Rank designs")
        press(page, "Find designs to rank")
        places = page.locator("#candidates select")
        places.nth(1).select_option("1")
        page.reload()
        expect(places.nth(1)).to_have_value("1")
        press(page, "Set aspirations")
        press(page, "Find the best design")
        expect(page.locator("#found")).to_be_visible()
        press(page, "Rank designs")
        expect(places.nth(1)).to_have_value("1")

        other = page.context.new_page()
        visit(other, address)
        press(other, "Rank designs")
        other.locator("#candidates select").first.select_option("1")
        press(other, "Send the ranking")
        expect(other.locator("#found")).to_contain_text("your ranking")
        expect(other.locator("#notice")).to_be_hidden()
        expect(page.locator("#notice")).to_contain_text("Your ranking was not sent")
        for tab in (page, other):
            expect(tab.locator("#candidates option:checked:not([value='0'])")).to_have_count(0)
        screenshot(page, "ranking")


def test_work_can_be_seen_and_stopped_and_a_tab_follows_the_server(page):
    turns = threading.Semaphore(5)

    def slow(x):
        if not turns.acquire(timeout=60) or x[0] > 0.7:
            raise RuntimeError("the mesh is torn")
        return two_wells(x[None])[0]

    problem = FunctionProblem(slow, [0] * 3, [1] * 3, objective_names=["drag", "noise"], vectorized=False)
    page.set_viewport_size(NARROW)
    with serving(method_for(problem, budget=500)) as address:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("Estimating the ideal and nadir: 5 evaluations")
        expect(page.locator("#spent")).to_have_text("5 evaluations spent")
        expect(page.locator("#status-detail")).to_contain_text("evaluations will take about")
        expect(page.locator("#budget")).to_have_value("500")
        aspire(page, 0.1, 0.1)
        press(page, "Find the best design")
        expect(page.locator("#status")).to_have_text("Ending the estimate")
        turns.release(20)
        expect(page.locator("#status")).to_have_text(re.compile("Searching: 1[5-9] evaluations"))
        expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
        expect(page.locator("#failures")).to_contain_text("the mesh is torn")
        screenshot(page, "working")
        page.route("**/state", lambda route: route.fulfill(json=route.fetch().json() | {"seconds_quiet": 600}))
        expect(page.locator("#status-detail")).to_contain_text("No evaluation has finished for 10 minutes")
        page.unroute_all(behavior="ignoreErrors")
        press(page, "Stop")
        expect(page.locator("#stop")).to_be_disabled()
        turns.release(20)
        expect(page.locator("#found")).to_contain_text("stopped early")
    expect(page.locator("#notice")).to_contain_text("The server does not answer")
    with serving(method_for(wells(ideal=[0, 0], nadir=[8, 8])), port=int(address.split(":")[2][:-1])):
        expect(page.locator("#notice")).to_contain_text("another problem")
        expect(page.locator("#objective-0")).to_have_value("2")


def test_a_laboratory_types_and_uploads_its_results(page, tmp_path):
    (tmp_path / "lab.toml").write_text(LABORATORY)
    command = [*LEMOO, "serve", "lab.toml", "--port", "0", "--no-browser", "--seed", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            visit(page, re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0])
            aspire(page, 10, 95)
            press(page, "Suggest experiments")
            title = page.locator("#experiments-title")
            expect(title).to_have_text("8 experiments to run")
            expect(page.get_by_label("cost of experiment 1")).to_be_focused()
            page.keyboard.type("12,5\n850")
            other = page.context.new_page()
            visit(other, page.url)
            other.get_by_label("yield of experiment 2").fill("failed")
            other.get_by_label("cost of experiment 3").fill("7")
            expect(page.get_by_label("yield of experiment 2")).to_have_value("failed")
            other.close()
            page.reload()
            expect(page.get_by_label("yield of experiment 2")).to_have_value("failed")
            press(page, "Send the results")
            expect(title).to_have_text("6 experiments to run")
            expect(page.get_by_label("cost of experiment 1")).to_have_value("12.5")
            page.get_by_label("cost of experiment 4").fill("8")
            screenshot(page, "laboratory")
            sheet = pd.read_csv(download(page, "Download the batch (CSV)", tmp_path / "batch.csv"))
            sheet["cost"], sheet["yield"] = sheet.temperature / 10, sheet.temperature * 0.8
            sheet.to_csv(tmp_path / "batch.csv", index=False)
            page.locator("#file").set_input_files(tmp_path / "batch.csv")
            expect(page.locator("#found")).to_contain_text("8 evaluations, of which 1 failed")
            expect(page.locator("#found")).to_contain_text("temperature (C)")
            expect(page.locator("#ranges")).not_to_contain_text("budget")
            press(page, "Experiments")
            press(page, "Forget them")
            press(page, "Forget it")
            page.get_by_label("yield of experiment 1").fill("85")
            page.keyboard.press("Enter")
            expect(page.locator("#notice")).to_contain_text("Corrected: experiment 1.")
            press(page, "Experiments")
            sheet.assign(cost=sheet.cost.where(sheet.trial != 5, 3)).to_csv(tmp_path / "batch.csv", index=False)
            page.locator("#file").set_input_files(tmp_path / "batch.csv")
            press(page, "Correct the results")
            expect(page.get_by_label("cost of experiment 5")).to_have_value("3")
            page.set_viewport_size(NARROW)
            press(page, "Experiments")
            press(page, "Withdraw experiment 2")
            expect(page.locator("#notice")).to_contain_text("Withdrawn: experiment 2.")
            expect(page.get_by_role("button", name="Restore experiment 2")).to_be_focused()
            screenshot(page, "laboratory-narrow")
            assert not cut_off(page)
        finally:
            server.kill()


def test_earlier_experiments_bring_a_word_and_an_answer(page, tmp_path):
    heats = [i / 20 for i in range(20)]
    pd.DataFrame({"heat": heats, "cost": heats, "yield": [h**0.5 for h in heats]}).to_csv(tmp_path / "old.csv")
    with serving(method_for(Simulation(None, {"heat": Real(0, 1)}, minimize=["cost"], maximize=["yield"]))) as address:
        visit(page, address)
        screenshot(page, "laboratory-empty")
        page.locator("#file").set_input_files(tmp_path / "old.csv")
        expect(page.locator("#found")).to_contain_text("the 20 designs given")
        expect(page.locator("#notice")).to_contain_text("Read 20 rows")
        expect(page.locator("#spent")).to_have_text("20 experiments done")
        screenshot(page, "laboratory-answer")
        aspire(page, 0.25, 0.5)
        press(page, "Answer from the results so far")
        expect(page.locator("#found")).to_contain_text("Experiment 6")


def test_many_long_and_hostile_names_stay_text_and_fit(page, tmp_path):
    problem = FunctionProblem(
        lambda x: dtlz(2, 10, 30).model(x)[0], [0] * 30, [1] * 30, ideal=[0] * 10, nadir=[1] * 10, label=NAME,
        variable_names=[NAME] + [f"the thickness of member {i} in the frontal structure" for i in range(29)],
        objective_names=[NAME] + [f"the acceleration-induced biomechanical damage of occupant {i}" for i in range(9)],
    )  # fmt: skip
    method = method_for(problem, budget=20)
    method.iterate([0.3] * 10)
    write_report(method, tmp_path / "report.html")
    page.set_viewport_size(NARROW)
    with serving(method) as address:
        for url in ((tmp_path / "report.html").as_uri(), address):
            page.goto(url)
            expect(page.locator("h1")).to_have_text(NAME)
            expect(page.locator(".js-plotly-plot").first).to_contain_text(re.compile("<img src=x|thickness of member"))
            assert page.locator("img").count() == 0 and not cut_off(page)
        expect(page.locator("#chart")).to_contain_text("<img src=x")
        for key in ("Tab", "Enter", *["Tab"] * 13):
            page.keyboard.press(key)
        expect(page.locator("#trade-offs :focus")).to_have_count(1)
        press(page, "What if")
        page.locator("#variable-29").fill("0.9")
        expect(page.locator("#design-badges")).to_be_in_viewport()
