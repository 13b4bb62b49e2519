"""Our page in DESDEO 2's real app, with two users."""

import time

import pytest
from playwright.sync_api import expect

from tests.ecosystem.test_desdeo2_app import host, template  # noqa: F401
from tests.helpers import needs
from tests.ui import test_browser
from tests.ui.test_browser import aspire, browser, download, page, press, screenshot, serving, visit  # noqa: F401

# ruff: noqa: F811
pytestmark = [needs("desdeo"), pytest.mark.slow]
PAGE = "/method/lemoo/page"


def idle(host, user, problem):
    while (state := host.client.get(f"{PAGE}/{problem}/api/state", headers=host.headers[user]).json())["busy"]:
        time.sleep(0.02)
    return state


def cookie(host, user):
    return host.headers[user]["Authorization"].removeprefix("Bearer ")


def test_the_page_and_its_api_are_only_for_those_who_may_use_the_problem(host):
    for path in ("?problem_id={}", "/{}/api/state", "/{}/api/run.lemoo"):
        asked = (("ann", 4), (None, 4), ("bob", 4), ("ann", 3))
        replies = [host.client.get(PAGE + path.format(id), headers=host.headers[user]) for user, id in asked]
        assert [reply.status_code for reply in replies] == [200, 401, 400, 403]
    assert not host.ran.exists()


def test_a_cookie_login_serves_the_gui_and_its_proxy_but_no_other_site(host):
    def status(path, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return host.client.post(path, headers=headers | {"cookie": f"access_token={cookie(host, 'ann')}"}).status_code

    stop = f"{PAGE}/4/api/stop"
    assert status(stop, origin="http://localhost:5173") == 202
    assert status(stop, origin="https://gui.example", sec_fetch_site="same-origin") == 202
    for path in (stop, "/method/lemoo/solve"):
        assert status(path, origin="https://other.example", sec_fetch_site="cross-site") == 403
        assert status(path, origin="null") == 403


def test_a_step_keeps_to_the_servers_budget(host):
    version = idle(host, "ann", 4)["version"]
    for route, body in (("reference", {"reference": [1, 1], "budget": 51}), ("certify", {"evaluations": 51})):
        assert "at most 50" in host.post("ann", f"{PAGE}/4/api/{route}", version=version, **body).json()["detail"]


def test_two_users_of_one_problem_have_a_run_each(host):
    from desdeo.api.models import Group
    from sqlmodel import Session

    with Session(host.engine) as session:
        session.add(Group(name="both", owner_id=2, user_ids=[1, 2], problem_id=2))
        session.commit()
    host.post("ann", f"{PAGE}/2/api/reference", version=idle(host, "ann", 2)["version"], reference=[2, 1.5])
    assert len(idle(host, "ann", 2)["answers"]) == 1 and idle(host, "bob", 2)["answers"] == []


@test_browser.pytestmark[0]
def test_a_choice_outlasts_a_restart_and_nimbus_goes_on_from_it(host, page, tmp_path):
    def open_as(user, address, problem):
        page.context.add_cookies([{"name": "access_token", "value": cookie(host, user), "url": address}])
        visit(page, f"{address}{PAGE[1:]}?problem_id={problem}")

    with serving(host.app) as address:
        for user, problem, gain in (("ann", 1, 0.4), ("bob", 2, 1.6)):
            open_as(user, address, problem)
            aspire(page, gain + 0.5, gain)
            press(page, "Find the best design")
            press(page, "Choose this design")
            expect(page.locator("#choice")).to_be_visible()
        assert page.url.endswith("?problem_id=2#1")
        assert "was chosen" in download(page, "Report", tmp_path / "report.html").read_text(encoding="utf-8")
        page.goto("about:blank")
    host.restart()
    with serving(host.app) as address:
        open_as("ann", address, 1)
        expect(page.locator("#badges")).to_contain_text("Your chosen design")
        screenshot(page, "desdeo")
    for user, problem, gain in (("ann", 1, 0.4), ("bob", 2, 1.6)):
        nimbus = host.post(user, "/method/nimbus/get-or-initialize", problem_id=problem).json()
        (start,) = nimbus["current_solutions"]
        assert start["objective_values"]["g"] == pytest.approx(gain, abs=0.03)
        answer = host.explanation(user, {"id": start["state_id"] - 1}).json()["answer"]
        assert answer["objectives"][1] == start["objective_values"]["g"]
    wish = {"preference_type": "reference_point", "aspiration_levels": {"c": 1.5, "g": 0}}
    body = {"current_objectives": start["objective_values"], "parent_state_id": nimbus["state_id"], "num_desired": 1}
    assert host.post("bob", "/method/nimbus/solve", problem_id=2, preference=wish, **body).status_code == 200
