"""The laboratory page's table of experiments, through its API."""

import base64

import pytest

from desdeo_lemoo import Choice, LEMOOMethod, Real, Simulation
from tests.helpers import ROOT, method_for
from tests.ui.test_api import change, client_for, idle, laboratory, measured, refusal, table

EARLIER = "salt,heat,cost,yield\nKCl,0.2,2,40\nKCl,0.5,5,{}\nNaCl,0.7,7,50\nKCl,0.9,9,90\n"


def encoded(text):
    return base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()


def rows(client):
    return {row["number"]: [row["state"], *row["cells"]] for row in client.get("/api/experiments").json()}


def typed(number, *cells):
    return {"experiments": [{"number": number, "cells": list(cells)}]}


@pytest.fixture
def slip(tmp_path):
    """Experiment 2 has 850 for 85, and is the answer."""
    client = client_for(method_for(laboratory(), checkpoint=tmp_path / "run"))
    assert "Added: experiments 1, 2, 3 and 4." in change(client, "results", file=encoded(EARLIER.format(850)))["news"]
    state = change(client, "reference", reference=[5, 900], finish=True)
    assert state["answers"][0]["objectives"] == [5, 850] and len(rows(client)) == 4
    return client


def test_a_typed_correction_takes_the_place_of_the_slip(slip, tmp_path):
    assert change(slip, "results", **typed(2, "KCl", "0,5", "5", "85"))["news"] == "Corrected: experiment 2."
    client = client_for(LEMOOMethod.load(tmp_path / "run", laboratory()))
    state = idle(client)
    assert [(a["objectives"], a["outdated"]) for a in state["answers"]] == [([5, 85], True), ([9, 90], False)]
    assert state["objectives"][1]["ideal"] == 90 and rows(client)[2] == ["done", "KCl", "0.5", "5", "85"]


def test_a_slip_that_is_corrected_during_the_next_batch_does_not_set_its_tolerance(slip, tmp_path):
    batch = change(slip, "reference", reference=[5, 90], budget=3)["batch"]["rows"]
    assert change(slip, "results", **typed(2, "KCl", "0.5", "5", "85"))["objectives"][1]["ideal"] == 90
    change(slip, "results", rows=[[*row, "8", "60"] for row in batch])
    _, answer = LEMOOMethod.load(tmp_path / "run", laboratory()).answers
    assert (answer.number, answer.evaluations, answer.objectives.tolist()) == (2, 3, [5, 85])
    assert answer.explanation.region.tolerance[1] == pytest.approx(0.02 * (90 - 40))


@pytest.mark.parametrize(("known", "yields"), [("correct", [40, 85, 50, 90]), ("repeat", [40, 850, 50, 90, 85])])
@pytest.mark.parametrize("numbered", [False, True])
def test_an_upload_with_another_result_asks_what_it_is(slip, known, yields, numbered):
    lines = EARLIER.format(85).splitlines()
    file = encoded("\n".join(f"{i or 'trial'}," * numbered + line for i, line in enumerate(lines)))
    doubt = refusal(slip, file=file, known="ask")
    assert "experiment 2 " in doubt["detail"] and {"known": known} in doubt["options"].values()
    assert change(slip, "results", file=file, known=known)["error"] is None
    assert table(slip, "archive")["yield"].tolist() == yields


def test_a_withdrawn_result_is_shown_nowhere_until_it_is_restored(slip):
    change(slip, "choose", answer=1)
    state = change(slip, "results", withdraw=[2])
    assert state["chosen_design"] is None and state["answers"][-1]["objectives"] == [9, 90]
    assert change(slip, "results", file=encoded(EARLIER.format(850)), known="ask")["news"].endswith("Nothing was new.")
    assert table(slip, "archive").trial.tolist() == [1, 3, 4] and 850 not in table(slip, "answers")["yield"].tolist()
    assert [point["number"] for point in slip.get("/api/front?predicted=false").json()] == [1, 3, 4]
    figure = slip.get("/api/answers/2/designs?x=1&y=0").json()
    heats = [trace["x"] for trace in figure["data"][:3]]
    assert sum(len(base64.b64decode(x["bdata"])) // 8 if isinstance(x, dict) else len(x) for x in heats) == 3
    assert slip.get("/api/answers/1/overview").json()["badges"] == [{"text": "Out of date", "kind": "bad"}]
    state = change(slip, "results", **typed(2, "KCl", "0.5", "5", "95"))
    assert state["answers"][-1]["objectives"] == [5, 95] and sorted(table(slip, "archive").trial) == [1, 2, 3, 4]


def test_a_half_filled_row_waits_also_through_new_aspirations():
    client = client_for(method_for(laboratory(), budget=3))
    first, second, _ = change(client, "reference", reference=[0, 1])["batch"]["rows"]
    change(client, "results", **typed(1, *first, "12,5", ""))
    state = change(client, "results", **typed(2, *second, "", "failed"))
    assert state["failures"] == "In all, 1 of 1 evaluations failed."
    change(client, "reference", reference=[0, 2])
    assert rows(client)[1] == ["waiting", *first, "12.5", ""] and rows(client)[2][0] == "failed"
    sheet = table(client, "batch").set_index("trial")
    assert sorted(sheet.index) == [1, 3, 4, 5, 6] and sheet.cost[1] == 12.5
    assert change(client, "results", **typed(1, *first, "12.5", "7"))["error"] is None
    assert table(client, "archive").dropna(subset="cost")[["trial", "yield"]].to_numpy().tolist() == [[1, 7]]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["KCl", "0.5", "1,250", "3"], "Type 1.250 or 1250"),
        (["KCl", "0.5", "l", "3"], "'l' for 'cost'"),
        (["KCl", "hot", "1", "3"], "'hot' for 'heat'"),
        (["LiCl", "0.5", "1", "3"], "LiCl"),
        (["KCl", "0.5", "", ""], "withdraw it"),
    ],
)
def test_a_slip_in_a_typed_row_names_its_experiment(slip, cells, cause):
    detail = refusal(slip, **typed(3, *cells))["detail"]
    assert detail.startswith("Experiment 3") and cause in detail and "line" not in detail


def test_a_typed_correction_keeps_the_standard_errors_and_an_unused_variable():
    variables = {"dryer": Choice(["oven", "vac"]), "vacuum": Real(10, 90, step=5, when="dryer == vac")}
    method = method_for(Simulation(None, variables, maximize=["yield"]))
    client = client_for(method)
    change(client, "results", file=encoded("dryer,vacuum,yield,yield_sem\noven,,850,2\nvac,20,60,3\n"))
    change(client, "results", **typed(1, "oven", "", "85"))
    assert table(client, "archive")[["yield", "yield_sem"]].to_numpy().tolist() == [[85, 2], [60, 3]]
    change(client, "reference", reference=[100], finish=True)
    report = client.get("/api/report.html").text
    assert "10 to 90 in steps of 5; only when dryer == vac" in report and "at a bound of vacuum" not in report


def test_an_unclear_decimal_mark_is_asked_for():
    client, file = client_for(method_for(laboratory())), encoded("salt;heat;cost;yield\nKCl;1;1,250;3\n")
    doubt = refusal(client, file=file)
    assert "--decimal" not in doubt["detail"] and {"decimal": ","} in doubt["options"].values()
    change(client, "results", file=file, decimal=",")
    assert rows(client)[1][3] == "1.25"


@pytest.mark.parametrize("name", ["libreoffice.xlsx", "libreoffice-german.csv"])
def test_files_that_libreoffice_saved_are_read(name):
    client = client_for(method_for(laboratory()))
    change(client, "results", file=encoded((ROOT / "tests/fixtures" / name).read_bytes()), known="ask")
    assert list(rows(client).values()) == [
        ["done", "KCl", "0.25", "12.5", "40"],
        ["failed", "NaCl", "0.5", "1250.75", "failed"],
        ["waiting", "KCl", "0.75", "3", ""],
    ]


def test_a_candidate_that_is_withdrawn_is_not_offered_for_a_ranking():
    client = client_for(method_for(laboratory(), budget=5))
    change(client, "results", rows=measured([["KCl", str(i / 20)] for i in range(1, 20)]))
    state = change(client, "question")
    state = change(client, "results", rows=measured(state["batch"]["rows"])) if state["batch"]["rows"] else state
    number = state["candidates"][0]["number"]
    assert "Withdraw it" in change(client, "results", **typed(number, *rows(client)[number][1:4], "failed"))["error"]
    assert change(client, "results", withdraw=[number])["candidates"] == []
