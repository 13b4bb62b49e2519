import threading
import time

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from desdeo_lemoo import LEMOOMethod
from desdeo_lemoo.ui.page import create_router
from desdeo_lemoo.ui.page.server import create_app
from tests.helpers import method_for, two_wells, wells


def settled(client, prefix="/api"):
    while (state := client.get(f"{prefix}/state").json())["busy"]:
        time.sleep(0.02)
    return state


@pytest.fixture
def client():
    client = TestClient(create_app(method_for(wells())), base_url="http://127.0.0.1:8765")
    settled(client)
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
    body = None if body is None else {"version": settled(client)["version"], "reference": [0, 0]} | body
    response = client.post("/api/reference", **request_parts | {"json": body})
    assert response.status_code == status and settled(client)["evaluations"] == 0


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
    body = {"version": settled(client)["version"], "reference": [0, 0]}
    assert [client.post("/api/reference", json=body).status_code for _ in range(2)] == [202, 409]
    client.post("/api/stop")
    release.set()
    state = settled(client)
    assert len(state["answers"]) == 1 and state["evaluations"] < 20
    assert client.post("/api/reference", json=body).status_code == 409


def test_the_router_mounts_in_another_app(tmp_path):
    app = FastAPI()
    app.include_router(
        create_router(method_for(wells()), login="none", origins=["http://gui.example"]), prefix="/lemoo"
    )
    client = TestClient(app, headers={"Origin": "http://gui.example"})
    client.post("/lemoo/reference", json={"version": settled(client, "/lemoo")["version"], "reference": [0, 0]})
    settled(client, "/lemoo")
    assert client.get("/lemoo/answers/1").json()["variables"] == pytest.approx([0.5] * 3, abs=1e-3)
    assert client.get("/lemoo/answers/2").status_code == 404
    assert "/lemoo/ranking" in client.get("/openapi.json").json()["paths"]
    (tmp_path / "run").write_bytes(client.get("/lemoo/run.lemoo").content)
    assert len(LEMOOMethod.load(tmp_path / "run", wells()).archive) == 60


def test_a_broken_simulation_is_reported():
    client = TestClient(create_app(method_for(wells(lambda x: 1 / 0))), base_url="http://localhost")
    client.post("/api/reference", json={"version": settled(client)["version"], "reference": [0, 0]})
    assert "ZeroDivisionError" in settled(client)["error"]
