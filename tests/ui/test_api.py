import base64
import io
import re
import threading
import time

import numpy as np
import pandas as pd
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from desdeo_lemoo import Choice, LEMOOMethod, Real, Simulation
from desdeo_lemoo.problems import example
from desdeo_lemoo.ui.page import create_router
from desdeo_lemoo.ui.page.server import create_app
from desdeo_lemoo.ui.page.snapshot import Snapshot
from tests.helpers import Counter, method_for, two_wells, wells


def idle(client, prefix="/api"):
    while (state := client.get(f"{prefix}/state").json())["busy"]:
        time.sleep(0.02)
    return state


@pytest.fixture
def client():
    client = TestClient(create_app(method_for(wells())), base_url="http://127.0.0.1:8765")
    idle(client)
    return client


@pytest.mark.parametrize(
    ("request_parts", "status"),
    [
        ({"headers": {"Host": "evil.example"}}, 400),
        ({"headers": {"Origin": "http://evil.example"}}, 403),
        ({"headers": {"Origin": "http://127.0.0.1:9999"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"json": {"reference": [0] * 100_000}}, 413),
        ({"json": None, "content": iter([b"{}"])}, 413),
        ({"json": {"version": 0, "reference": [0, 0]}}, 409),
        ({"json": {"reference": [0]}}, 422),
        ({"json": {"reference": [0, 0], "path": "/tmp/x"}}, 422),
        (
            {
                "json": None,
                "content": '{"version":1,"reference":[0,NaN]}',
                "headers": {"Content-Type": "application/json"},
            },
            422,
        ),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(client, request_parts, status):
    body = request_parts.get("json", {})
    body = None if body is None else {"version": idle(client)["version"], "reference": [0, 0]} | body
    response = client.post("/api/reference", **request_parts | {"json": body})
    assert response.status_code == status and idle(client)["evaluations"] == 0


def test_only_the_pages_own_files_are_served(client):
    assert [client.get(path).status_code for path in ("/", "/report.html", "/..%2fcli.py", "/docs")] == [
        200,
        404,
        404,
        404,
    ]


def test_two_clicks_make_one_answer_and_stop_keeps_the_best_so_far():
    release = threading.Event()
    method = method_for(wells(lambda x: release.wait(60) and two_wells(x)), budget=100_000)
    client = TestClient(create_app(method), base_url="http://localhost")
    body = {"version": idle(client)["version"], "reference": [0, 0]}
    assert [client.post("/api/reference", json=body).status_code for _ in range(2)] == [202, 409]
    client.post("/api/stop")
    release.set()
    state = idle(client)
    assert len(state["answers"]) == 1 and state["evaluations"] < 20
    assert client.post("/api/reference", json=body).status_code == 409


def test_the_router_mounts_in_another_app(tmp_path):
    app = FastAPI()
    app.include_router(
        create_router(method_for(wells()), login="none", origins=["http://gui.example"]), prefix="/lemoo"
    )
    client = TestClient(app, headers={"Origin": "http://gui.example"})
    client.post("/lemoo/reference", json={"version": idle(client, "/lemoo")["version"], "reference": [0, 0]})
    idle(client, "/lemoo")
    assert client.get("/lemoo/answers/1").json()["variables"] == pytest.approx([0.5] * 3, abs=1e-3)
    assert client.get("/lemoo/answers/2").status_code == 404
    assert "/lemoo/ranking" in client.get("/openapi.json").json()["paths"]
    (tmp_path / "run").write_bytes(client.get("/lemoo/run.lemoo").content)
    assert len(LEMOOMethod.load(tmp_path / "run", wells()).archive) == 60


def test_a_broken_simulation_is_reported():
    client = TestClient(create_app(method_for(wells(lambda x: 1 / 0))), base_url="http://localhost")
    client.post("/api/reference", json={"version": idle(client)["version"], "reference": [0, 0]})
    state = idle(client)
    assert "ZeroDivisionError" in state["error"] and "File" not in state["error"] and __file__ in state["traceback"]


def client_for(method):
    return TestClient(create_app(method), base_url="http://localhost")


def change(client, route, **body):
    response = client.post(f"/api/{route}", json={"version": idle(client)["version"]} | body)
    assert response.status_code == 202, response.text
    return idle(client)


def preview(client, route, **body):
    return client.post(f"/api/preview/{route}", json=body).json()


def test_previews_follow_the_true_function_and_cost_nothing():
    function = Counter()
    client = client_for(method_for(wells(function)))
    assert preview(client, "reference", reference=[0, 0]) is None and client.get("/api/front").json() == []
    assert change(client, "reference", reference=[0, 0], budget=30)["spent"] == len(function.designs) == 30

    # On the front, the square roots of the two objectives add up to 0.6.
    assert preview(client, "reference", reference=[0.01, 0.25])["objectives"] == pytest.approx([0.01, 0.25], abs=0.01)
    limited = preview(client, "reference", reference=[0, 0], limits=[0.04, None])["objectives"]
    assert limited == pytest.approx([0.04, 0.16], abs=0.01) and limited[0] <= 0.04
    front = client.get("/api/front").json()
    assert {point["number"] is None for point in front} == {True, False}
    for point in front:
        error = np.abs(two_wells(np.array([point["variables"]]))[0] - point["objectives"])
        assert (error <= (1e-12 if point["number"] else np.add(point["uncertainty"], 1e-3))).all()
    assert len(function.designs) == 30


def answered(name, budget, seed=0):
    problem = example(name)
    method = method_for(problem, budget=budget, seed=seed)
    method.start()
    method.iterate(list(method.scale.ideal + method.scale.sign * method.scale.range / 4))
    return problem, method


@pytest.mark.slow
@pytest.mark.parametrize(("name", "budget"), [("dtlz2", 100), ("rugged", 40), ("stepped", 60), ("welded-beam", 40)])
def test_the_uncertainty_of_a_prediction_holds_the_true_value_near_and_far(name, budget):
    near, far = [], []  # errors, in uncertainties. Those of one run go together, so four runs are pooled
    for seed in range(4):
        problem, method = answered(name, budget, seed)
        snapshot, space, rng = Snapshot(method), problem.space, np.random.default_rng(7)
        around = space.encode(method.answers[0].variables[None]) + rng.normal(0, 0.05, (40, space.dimension))
        for errors, points in ((near, np.clip(around, 0, 1)), (far, space.sample(40, rng))):
            designs = space.designs_near(points)
            for point, truth in zip(map(snapshot.point, designs), problem.model(designs)[0], strict=True):
                errors.extend(np.abs(truth - point.objectives) / point.uncertainty)
    for errors in (near, far):
        assert np.quantile(errors, 0.85) <= 1 and np.max(errors) > 0.2


@pytest.mark.slow
def test_a_preview_promises_nothing_far_beyond_the_true_front():
    _, method = answered("dtlz2-m6-n15", 80)
    point = preview(client_for(method), "reference", reference=[0.25] * 6)
    assert np.linalg.norm(point["objectives"]) > 0.9  # the front is the unit sphere


@pytest.mark.slow
def test_a_prediction_for_a_design_that_would_fail_carries_a_warning():
    problem, method = answered("failing", 100)
    client, designs = client_for(method), problem.space.sample(20, np.random.default_rng(7))
    failing = designs[np.isnan(problem.model(designs)[0]).any(axis=1)]
    badges = [str(preview(client, "design", design=design.tolist(), answer=1)["badges"]) for design in failing]
    assert len(failing) > 10 and all("fail" in text for text in badges)


def test_a_search_keeps_to_the_hard_limit_of_a_maximised_objective():
    problem = Simulation(lambda x: {"cost": x, "gain": x**0.5}, {"x": Real(0, 1)}, minimize=["cost"], maximize=["gain"])
    state = change(client_for(method_for(problem, budget=30)), "reference", reference=[0, 0], limits=[None, 0.5])
    assert state["answers"][0]["limits"] == [None, 0.5]
    assert state["answers"][0]["variables"] == pytest.approx([0.25], abs=0.01)


def table(client, name):
    return pd.read_csv(io.BytesIO(client.get(f"/api/{name}.csv").content))


def seesaw():
    return Simulation(
        lambda x: {"cost": x, "loss": 1 - x}, {"x": Real(0, 1)}, minimize=["cost", "loss"], ideal=[0, 0], nadir=[1, 1]
    )


def test_a_design_beyond_a_hard_limit_is_never_green_and_the_limit_is_named():
    client = client_for(method_for(seesaw(), budget=25))
    change(client, "reference", reference=[0, 0], limits=[0.3, None])
    assert "cost &lt;= 0.3 binds" in str(client.get("/api/answers/1").json()["sections"])
    assert "Probably misses the hard limit cost <= 0.3" in str(preview(client, "design", design=[0.3456], answer=1))
    number = change(client, "what-if", answer=1, design=[0.3001])["evaluations"]
    assert "LIMITS NOT MET" in idle(client)["what_if"]["html"]
    change(client, "choose", answer=1, number=number)
    for view in (preview(client, "design", design=[0.3001], answer=1), client.get("/api/choice").json()):
        assert [badge["kind"] for badge in view["badges"] if badge["kind"] != "plain"] == ["bad"]
    report = client.get("/api/report.html").text
    assert "Misses the hard limit cost &lt;= 0.3" in report and "badge good" not in report
    answers, designs = table(client, "answers"), table(client, "archive")
    assert answers[["hard limits", "limits met"]].to_numpy().tolist() == [["cost <= 0.3", True], ["cost <= 0.3", False]]
    assert designs[designs.chosen][["trial", "x"]].to_numpy().tolist() == [[number, 0.3001]]
    assert designs["limits met: cost <= 0.3"].equals(designs.x <= 0.3)


def test_an_answer_that_misses_its_limits_has_nothing_green():
    client = client_for(method_for(seesaw(), budget=12))
    design = change(client, "reference", reference=[0, 0], limits=[0.3, 0.3])["answers"][0]["variables"]
    change(client, "certify", evaluations=100)
    for view in (client.get("/api/answers/1/overview").json(), preview(client, "design", design=design, answer=1)):
        kinds = {badge["kind"] for badge in view["badges"]}
        assert "bad" in kinds and "good" not in kinds


def test_a_test_is_offered_only_for_the_evaluations_that_are_left():
    for total, offered in ((95, 75), (22, None)):
        client = client_for(method_for(wells(), budget=20, total_budget=total))
        assert change(client, "reference", reference=[0, 0])["test_evaluations"] == offered


def test_an_outage_can_be_resumed():
    down, calls = threading.Event(), []

    def simulate(x):
        calls.append(x)
        if len(calls) == 15 or down.is_set():
            down.set()
            raise OSError("no licence")
        return two_wells(x[None])[0]

    client = client_for(method_for(wells(simulate, vectorized=False), budget=30))
    state = change(client, "reference", reference=[0, 0])
    assert "no licence" in state["error"] and state["resumable"]
    down.clear()
    state = change(client, "resume")
    assert (state["error"], state["resumable"], len(state["answers"]), state["failures"]) == (None, False, 1, "")


def test_an_infeasible_answer_gets_no_good_word():
    client = client_for(method_for(wells(constraints=lambda x: -1 - x[:, :1]), budget=12))
    design = change(client, "reference", reference=[0, 0])["answers"][0]["variables"]
    badges = preview(client, "design", design=design, answer=1)["badges"]
    assert [badge["text"] for badge in badges[1:]] == ["Not feasible"]
    assert client.get("/api/answers/1/overview").json()["badges"] == [{"text": "Not feasible", "kind": "bad"}]


@pytest.mark.slow
def test_a_what_if_keeps_to_an_equality_and_can_be_chosen(tmp_path):
    variables = {"a": Real(0, 1), "b": Real(0, 1), "c": Real(0, 1)}
    problem = Simulation(lambda a, b, c: {"f": a + b * c}, variables, minimize=["f"], constraints=["a + b + c == 1"])
    client = client_for(method_for(problem, budget=12, checkpoint=tmp_path / "run"))
    state = change(client, "reference", reference=[0])
    typed = [0.9 if variable["follows_from"] else 0.3 for variable in state["variables"]]
    design = preview(client, "design", design=typed, answer=1)["variables"]
    assert sorted(design) == [0.3, 0.3, 0.4]
    number = change(client, "what-if", answer=1, design=design)["evaluations"]
    assert preview(client, "design", design=design)["design"]["number"] == number
    change(client, "choose", answer=1, number=number)
    assert LEMOOMethod.load(tmp_path / "run", problem).chosen.variables.tolist() == design
    body = {"version": idle(client)["version"], "answer": 1}
    assert {client.post("/api/choose", json=body | {"number": n}).status_code for n in (0, number + 1)} == {422}


@pytest.mark.slow
def test_another_familys_design_can_be_chosen():
    def mirrored(x):
        return two_wells(np.column_stack([2 * np.abs(x[:, 0] - 0.5), x[:, 1]]))

    client = client_for(method_for(wells(mirrored, size=2), budget=350))
    own = change(client, "reference", reference=[0, 0])["answers"][0]["variables"]
    (family,) = (offer for offer in client.get("/api/answers/1/overview").json()["offers"] if offer["kind"] == "family")
    chosen = change(client, "choose", answer=1, number=family["design"]["number"])["chosen_design"]["variables"]
    assert chosen[0] == pytest.approx(1 - own[0], abs=0.05)
    assert f"Design {family['design']['number']} was chosen" in client.get("/api/report.html").text


def test_the_ranges_can_be_tested_further(client):
    change(client, "reference", reference=[0, 0], budget=20)
    assert not client.get("/api/answers/1/overview").json()["certified"]
    assert change(client, "certify", evaluations=100)["spent"] <= 120
    assert client.get("/api/answers/1/overview").json()["certified"]


def test_a_single_candidate_can_be_chosen_and_searched_on_from():
    client = client_for(method_for(wells(lambda x: np.round(x[:, [0, 0]])), budget=12))
    (candidate,) = change(client, "question")["candidates"]
    assert change(client, "choose", number=candidate["number"])["chosen_design"] == candidate
    state = change(client, "ranking", ranking=[0])
    assert state["error"] is None and len(state["answers"]) == 1 and state["repeated"]


def laboratory():
    variables = {"salt": Choice(["NaCl", "KCl"]), "heat": Real(0, 1)}
    return Simulation(None, variables, minimize=["cost"], maximize=["yield"])


def refusal(client, **body):
    reply = client.post("/api/results", json={"version": idle(client)["version"]} | body)
    assert reply.status_code == 422
    return reply.json()


def measured(rows):
    return [[salt, heat, heat, str(float(heat) ** 0.5 - (salt == "NaCl"))] for salt, heat in rows]


@pytest.mark.slow
def test_each_batch_of_a_laboratory_brings_an_answer_also_after_a_restart(tmp_path):
    client = client_for(method_for(laboratory(), checkpoint=tmp_path / "run"))
    for week in (1, 2, 3):
        rows = change(client, "reference", reference=[0.25, 0.5], budget=5)["batch"]["rows"]
        assert change(client, "results", rows=measured(rows[:2]))["batch"]["rows"] == rows[2:]
        client = client_for(LEMOOMethod.load(tmp_path / "run", laboratory()))
        state = change(client, "results", rows=measured(rows[2:4]), finish=True)
        assert (state["error"], state["batch"]["rows"], state["budget"]) == (None, [], 5)
        assert (len(state["answers"]), state["spent"]) == (week, 4 * week)
    assert state["answers"][-1]["variables"] == pytest.approx([1, 0.25], abs=0.05)


@pytest.mark.slow
def test_a_laboratory_can_rank():
    client = client_for(method_for(laboratory(), budget=5))
    state = change(client, "results", rows=measured(change(client, "question")["batch"]["rows"]))
    if not state["candidates"]:
        state = change(client, "results", rows=measured(change(client, "question")["batch"]["rows"]))
    assert len(state["candidates"]) > 1
    state = change(client, "results", rows=measured(change(client, "ranking", ranking=[0, 1])["batch"]["rows"]))
    assert state["error"] is None and len(state["answers"]) == 1


def test_a_laboratorys_wrong_file_is_refused_whole_and_earlier_results_are_free():
    client = client_for(method_for(laboratory()))
    table = "salt;heat;cost;yield\nKCl;0,5;0,5;0,7\n{};0,1;0,1;0,3\n"
    wrong, right = (base64.b64encode(table.format(salt).encode()).decode() for salt in ("LiCl", "KCl"))
    assert re.search("line 3.*LiCl", refusal(client, file=wrong)["detail"]) and idle(client)["evaluations"] == 0
    state = change(client, "results", file=right)
    assert (state["evaluations"], state["spent"]) == (2, 0)
    assert [point["objectives"] for point in client.get("/api/front").json()] == [[0.5, 0.7], [0.1, 0.3]]


def test_the_page_serves_a_target_with_conditional_and_stepped_variables():
    variables = {
        "dryer": Choice(["oven", "vac"]),
        "vacuum": Real(0, 100, when="dryer == vac"),
        "hours": Real(1, 2, step=0.5, off=0),
        "salt": Real(8, 30, off=0),
    }
    problem = Simulation(None, variables, minimize=["abs(water - 4)", "hours"], ideal=[0, 0], nadir=[9, 2])
    client = client_for(method_for(problem))
    for _ in range(2):
        batch = change(client, "reference", reference=[0, 1], budget=8)["batch"]
        assert batch["columns"] == [*variables, "water"]
        assert all((dryer == "oven") == (vacuum == "") for dryer, vacuum, *_ in batch["rows"])
        rows = [[*row, str(9 - 3 * float(row[2]) - float(row[3]) / 10 + len(row[1][:1]))] for row in batch["rows"]]
        state = change(client, "results", rows=rows)
    assert (state["error"], len(state["answers"]), state["spent"]) == (None, 2, 16)
    assert state["variables"][2]["levels"] == [0, 1, 1.5, 2] and "dryer == vac" in state["variables"][1]["note"]
    first, second = (client.post("/api/preview/design", json={"design": [0, v, 1, 9]}).json() for v in (3, 70))
    assert first == second and first["design"]["objectives"] == pytest.approx([1.1, 1], abs=0.2)
    assert "neither 0 nor from 8" in client.post("/api/preview/design", json={"design": [0, 3, 1, 5]}).text
