"""Scatter and scenarios in the command, the page, the report and the exports."""

import io
import json
import re
from html import unescape

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from desdeo_lemoo import InputError, LEMOOMethod, Levels, Real, Simulation
from desdeo_lemoo.ui.loading import load_problem
from desdeo_lemoo.ui.page.server import create_app
from desdeo_lemoo.ui.report import report_html
from tests.helpers import method_for
from tests.ui import test_browser
from tests.ui.test_api import idle
from tests.ui.test_browser import NAME, NARROW, browser, cut_off, page, press, screenshot, serving, visit  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.slow
in_browser = test_browser.pytestmark[0]
SCENARIOS = [{"load": 1.0, "site": NAME}, {"load": 0.8, "site": "=coast"}]
LABORATORY = """
minimize = ["mass", "cost"]
constraints = ["strength >= load"]
ideal = [0, 0]
nadir = [1, 1]
[variables]
a = { lower = 0, upper = 1 }
b = { lower = 0, upper = 1 }
[[scenarios]]
load = 1.0
site = "inland"
[[scenarios]]
load = 0.8
site = "coast"
"""


def joint(a, b, site="", **_):
    return {"mass": a, "cost": b + 0.2 * site.endswith("coast"), "strength": a + b}


def problem_of(scatter=0.02, scenarios=None, function=joint, **options):
    own = {"constraints": ["strength >= load" if scenarios else "strength >= 1"], "ideal": [0, 0], "nadir": [1, 1]}
    variables = {name: Real(0, 1, scatter=scatter) for name in "ab"} | options.pop("variables", {})
    return Simulation(function, variables, minimize=["mass", "cost"], scenarios=scenarios, **own | options)


scattered, exact, both = problem_of(), problem_of(None), problem_of("+-0.1%", SCENARIOS)


def solved(problem, **settings):
    method = method_for(problem, **settings)
    method.iterate([0, 0])
    return method


@pytest.fixture(scope="module")
def method():
    return solved(both, budget=340)


def client_of(method):
    client = TestClient(create_app(LEMOOMethod.continuing(method)), base_url="http://127.0.0.1:8765")
    idle(client)
    return client


def changed(client, route, **body):
    reply = client.post(f"/api/{route}", json={"version": idle(client)["version"]} | body)
    assert reply.status_code == 202, reply.text
    state = idle(client)
    assert state["error"] is None
    return state


def first_page(report):
    return unescape(report[report.index("<body>") : report.index('id="appendix"')])


def table(client, name):
    return pd.read_csv(io.BytesIO(client.get(f"/api/{name}.csv").content))


def test_the_claim_is_shown_for_the_answers_own_design(method):
    client, answer = client_of(method), method.answers[0]
    state, overview = changed(client, "choose", answer=1), client.get("/api/answers/1/overview").json()
    claim = {"text": "At least 95% of units work", "kind": "good"}
    assert overview["badges"][0] == claim == client.get("/api/choice").json()["badges"][-1]
    assert [v["name"] for v in state["variables"]] == ["a", "b"] and state["evaluations"] == method.spent
    report = first_page(client.get("/api/report.html").text)
    assert "At least 95% of the built units work in all 2 scenarios" in report and "±0.1%" in report
    assert f"limits it is load = 1.0, site = {NAME}" in report and f"from {method.spent} evaluations" in report
    (row,) = table(client, "answers").to_dict("records")
    assert (row["reliability at least"], row["units tested"], row["falls short"]) == (0.95, 59, False)
    chosen = table(client, "archive").query("chosen")
    assert sorted(chosen.load) == [0.8, 1] and (chosen[["a", "b"]] == answer.variables).all(axis=None)


def test_no_other_design_reads_as_reliable(method):
    client = client_of(method)
    for design, fault in (([0.6, 0.4000001], "Less margin than the scatter needs"), ([0.601, 0.41], "not tested")):
        changed(client, "what-if", answer=1, design=design)
        view = client.post("/api/preview/design", json={"design": design, "answer": 1}).json()
        changed(client, "choose", answer=1, number=view["design"]["number"])
        choice, report = client.get("/api/choice").json(), first_page(client.get("/api/report.html").text)
        assert choice["variables"] == design and fault in view["faults"][0]["text"]
        assert "good" not in [badge["kind"] for badge in view["badges"] + choice["badges"]]
        assert "NOT TESTED" in report and "of the built units work" not in report and "badge good" not in report
        row = table(client, "answers").query("chosen").iloc[0]
        assert row["units tested"] == 0 and pd.isna(row["reliability at least"])
    copy = LEMOOMethod.continuing(method)
    assert "NOT TESTED" in str(copy.evaluate([0.6, 0.41])) and "At least 95%" in copy.choose().content["message"]


def test_a_design_that_falls_short_is_neither_green_nor_recommended():
    method = solved(problem_of(0.04, constraints=["0.95 <= strength <= 1.05"]), budget=100)
    report = first_page(report_html(method.run))
    assert "No design to recommend" in report and "IT IS NOT RELIABLE ENOUGH" in report and "badge good" not in report
    assert "tighten" in report and method.answers[0].to_dict()["explanation"]["reliability"]["falls_short"]


def test_the_command_assesses_a_saved_run_and_offers_to_test_untested_units(run):
    problem = f"{__name__}:scattered"
    typed = ["0,0", "assess a=0.2", "assess c=1", "done", "y"]
    _, out, errors = run(
        "solve", problem, "--total-budget", 170, "--reliability", 0.9, "--seed", 0, "--save", "r", typed=typed
    )
    assert re.search(r"No built units were tested.*FALLS SHORT of the 90%.*The final design. At least", out, re.DOTALL)
    assert "'c' is not one of" in errors

    def assessed(*arguments):
        return json.loads(run("assess", problem, "--run", "r", "--json", "--evaluations", 0, *arguments)[1])

    # The margin is 0.1, which is 1.41 deviations of the sum.
    found = assessed("--design", "a=0.55,b=0.55", "--scatter", "0.05")
    assert found["expected"] == pytest.approx(0.921, abs=0.02) and found["scatter"] == {"a": "0.05", "b": "0.05"}
    assert "Name the variable" in run("assess", problem, "--run", "r", "--scatter", "a=1%,2%")[0]


def test_a_resumed_run_answers_anew_for_another_reliability(run):
    common = ["solve", f"{__name__}:scattered", "--reference", "0,0", "--json", "--budget", 50]
    run(*common, "--save", "r", "--seed", 0)
    assert (
        json.loads(run(*common, "--resume", "r", "--reliability", 0.7)[1])["explanation"]["reliability"]["required"]
        == 0.7
    )


def test_without_scatter_the_centre_is_offered_and_can_be_assessed(run):
    _, out, _ = run("solve", f"{__name__}:exact", "--budget", 140, "--seed", 0, "--save", "r", typed=["0,0", "centre"])
    method = LEMOOMethod.load("r", exact)
    centre, overview = method.answers[0].centre, client_of(method).get("/api/answers/1/overview").json()
    assert re.search(rf"Centre\s+a +{centre.variables[0]}\s", out)
    assert (overview["offers"][1]["kind"], overview["offers"][1]["design"]["number"]) == (
        "centre",
        centre.design.number,
    )
    assert "It sits on strength >= 1" in unescape(overview["built"]) and "It sits on" in first_page(
        report_html(method.run)
    )
    verdicts = [
        run("assess", f"{__name__}:exact", "--run", "r", "--scatter", "+-1%", *more)[1]
        for more in ((), ("--design", "centre"))
    ]
    assert ["FALLS SHORT" in verdict for verdict in verdicts] == [True, False]


def test_a_queue_runs_scenarios_and_its_trials_serve_their_mean_too(run, tmp_path):
    (tmp_path / "p.toml").write_text(LABORATORY)

    def answer(name, *options):
        while not (
            out := run("ask", "p.toml", "--run", name, "--reference", "0,0", "--json", "--count", 6, *options)[1]
        ).startswith("{"):
            sheet, options = pd.read_csv(io.StringIO(out)), ()
            results = pd.DataFrame([joint(**row) for row in sheet.to_dict("records")])
            sheet.assign(**results).to_csv("done.csv", index=False)
            assert run("tell", "p.toml", "--run", name, "done.csv")[0] is None
        return json.loads(out)["variables"]

    assert answer("worst", "--budget", 30, "--seed", 0) == pytest.approx([0.6, 0.4], abs=0.01)
    assert "--from" in run("ask", "p.toml", "--run", "worst", "--over-scenarios", "mean")[0]
    assert answer("mean", "--from", "worst", "--over-scenarios", "mean") == pytest.approx([0.55, 0.45], abs=0.01)


def test_a_key_below_the_last_scenario_is_named(tmp_path):
    (path := tmp_path / "p.toml").write_text(LABORATORY + 'label = "joint"')
    with pytest.raises(InputError, match=r"'label' is inside \[\[scenarios\]\]"):
        load_problem(str(path))


@in_browser
def test_other_tolerances_are_tried_on_the_page(page, method):
    with serving(LEMOOMethod.continuing(method)) as address:
        page.set_viewport_size(NARROW)
        visit(page, address)
        expect(page.locator("#built")).to_contain_text(NAME)
        screenshot(page, "built")
        press(page, "Try other tolerances")
        page.get_by_label("Scatter of a").fill("+-20%")
        press(page, "Test units with 118 evaluations")
        expect(page.locator("#assessment")).to_contain_text(
            re.compile("FALLS SHORT.*of 59 fresh.*±20% in a", re.DOTALL)
        )
        assert cut_off(page) == []
        page.get_by_label("Scatter of a").fill("+-2%")
        expect(page.locator("#assessment")).to_be_empty()


@in_browser
def test_a_laboratory_is_shown_and_tells_the_scenario_of_each_experiment(page):
    method = method_for(problem_of(None, SCENARIOS, None, variables={"b": Levels([0.2, 0.6])}), budget=6)
    with serving(method) as address:
        visit(page, address)
        press(page, "Suggest experiments")
        expect(page.get_by_label("site of experiment 2")).to_have_value("=coast")
        for number in (1, 2):
            a, b, _, site = (page.locator(f"#cell-{number}-{j}").input_value() for j in range(4))
            for name, value in joint(float(a), float(b), site).items():
                page.get_by_label(f"{name} of experiment {number}").fill(str(value))
        press(page, "Send the results")
        press(page, "Answer without the rest")
        expect(page.locator("#built")).to_contain_text("It was run in all 2 scenarios")
