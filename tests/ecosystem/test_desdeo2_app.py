"""The routes in DESDEO 2's real app, with its logins and a SQLite file."""

import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from desdeo_lemoo import InputError, Settings, desdeo_router
from tests.ecosystem.test_desdeo2 import make
from tests.ecosystem.test_desdeo2_results import line
from tests.helpers import ROOT, needs

pytestmark = [needs("desdeo"), pytest.mark.slow]
USERS = {"ann": 1, "bob": 2}
"""Each owns the problem with this id. Ann also has a problem 3, with a simulator, and a problem 4."""


class Host:
    def __init__(self, path):
        self.path, self.headers = path, {None: {}}
        self.restart()

    def restart(self):
        """Nothing but the database's file is left of the app before."""
        from desdeo.api.app import app as theirs
        from desdeo.api.db import get_session
        from fastapi import FastAPI
        from fastapi.testclient import TestClient
        from sqlalchemy import event
        from sqlmodel import Session, create_engine

        self.engine = engine = create_engine(f"sqlite:///{self.path}", connect_args={"check_same_thread": False})
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA foreign_keys=ON"))

        def session():
            with Session(engine) as opened:
                yield opened

        app = FastAPI()
        # Ours comes first, since the example in the docs may have mounted another on their app in this process.
        app.include_router(desdeo_router(Settings(budget=25), max_budget=50))
        app.include_router(theirs.router)
        app.dependency_overrides[get_session] = session
        self.app, self.client = app, TestClient(app)

    def post(self, user, path, **body):
        return self.client.post(path, json=body, headers=self.headers[user])

    def solve(self, user, gain=1.0, **body):
        preference = {"preference_type": "reference_point", "aspiration_levels": {"c": gain + 0.5, "g": gain}}
        return self.post(
            user, "/method/lemoo/solve", **{"problem_id": USERS.get(user, 1), "preference": preference} | body
        )

    def solved(self, *given, **body):
        reply = self.solve(*given, **body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def explanation(self, user, state):
        return self.client.get(f"/method/lemoo/explanation/{state['id']}", headers=self.headers[user])


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Hashing passwords is slow, so the users are made and logged in once."""
    from desdeo.api.models import ProblemDB, User, UserRole
    from desdeo.api.routers.user_authentication import get_password_hash
    from desdeo.problem import Objective, Simulator
    from sqlmodel import Session, SQLModel

    folder = tmp_path_factory.mktemp("app")
    host, script = Host(folder / "app.db"), folder / "simulator.py"
    script.write_text(f"open({str(folder / 'ran')!r}, 'w')")
    simulated = make(
        [("x", "real", 0, 1)],
        [Objective(name=s, symbol=s, simulator_path=script, objective_type="simulator") for s in "cg"],
        simulators=[Simulator(name="sim", symbol="sim", file=script)],
    )
    theirs = [table for table in SQLModel.metadata.tables.values() if not table.name.startswith("lemoo")]
    SQLModel.metadata.create_all(host.engine, theirs)
    with Session(host.engine) as session:
        ann, bob = (User(username=n, password_hash=get_password_hash(n), role=UserRole.dm, group="") for n in USERS)
        session.add_all([ann, bob])
        session.commit()
        for problem, user in ((line(), ann), (line(), bob), (simulated, ann), (line(), ann)):
            session.add(ProblemDB.from_problem(problem, user=user))
            session.commit()
    for name in USERS:
        token = host.client.post("/login", data={"username": name, "password": name, "grant_type": "password"})
        host.headers[name] = {"Authorization": f"Bearer {token.json()['access_token']}"}
    host.engine.dispose()
    return host


@pytest.fixture
def host(template, tmp_path_factory):
    """An app and a database of its own, so that no test finds the states of another."""
    host = Host(shutil.copyfile(template.path, tmp_path_factory.mktemp("app") / "app.db"))
    host.headers, host.ran = template.headers, template.path.with_name("ran")
    return host


def gain(state):
    return state["solver_results"][0]["optimal_objectives"]["g"]


def test_a_state_is_only_for_its_owner(host):
    state = host.solved("ann")
    assert gain(state) == pytest.approx(1, abs=0.02) and len(state["solver_results"]) == 3
    explanation = host.explanation("ann", state).json()
    assert explanation["answer"]["objectives"][1] == gain(state) and "floor" in explanation["text"]

    assert host.solve(None).status_code == host.explanation(None, state).status_code == 401
    assert host.solve("bob", problem_id=1).status_code == 400
    assert host.solve("bob", parent_state_id=state["id"]).status_code == 404
    foreign, missing = host.explanation("bob", state), host.explanation("bob", {"id": 9999})
    assert foreign.status_code == missing.status_code == 404
    assert foreign.text.replace(str(state["id"]), "9999") == missing.text


def test_branches_go_on_from_their_parent_after_a_restart(host):
    parent = host.solved("ann")
    before = host.explanation("ann", parent).json()
    host.restart()
    left, right, again = (host.solved("ann", aim, parent_state_id=parent["id"]) for aim in (0.4, 1.6, 0.4))
    for child in (left, right):
        assert child["archive_size"] == parent["archive_size"] + child["evaluations"]
    assert [gain(left), gain(right)] == pytest.approx([0.4, 1.6], abs=0.02)
    assert again["solver_results"] == left["solver_results"] and host.explanation("ann", parent).json() == before
    other_problem = host.solved("ann", problem_id=4, parent_state_id=parent["id"])
    assert other_problem["archive_size"] == other_problem["evaluations"]


def test_requests_at_once_do_not_mix(host):
    parent, aims = host.solved("ann"), [("ann", 0.3), ("ann", 1.7), ("bob", 1.2)]
    together = threading.Barrier(len(aims))

    def ask(user, aim):
        together.wait()
        return host.solved(user, aim, parent_state_id=parent["id"] if user == "ann" else None)

    with ThreadPoolExecutor(len(aims)) as pool:
        states = list(pool.map(ask, *zip(*aims, strict=True)))
    assert [gain(state) for state in states] == pytest.approx([0.3, 1.7, 1.2], abs=0.02)
    for (user, _), state in zip(aims, states, strict=True):
        assert host.explanation(user, state).json()["answer"]["objectives"][1] == gain(state)
        assert state["archive_size"] - state["evaluations"] == parent["archive_size"] * (user == "ann")


def test_nimbus_shares_a_session_and_deleting_it_leaves_no_run(host):
    from sqlalchemy import text

    session = host.post("bob", "/session/new", info="shared").json()["id"]
    first = host.solved("bob", 0.2, session_id=session)
    nimbus = host.post("bob", "/method/nimbus/get-or-initialize", problem_id=2, session_id=session)
    assert nimbus.status_code == 200 and nimbus.json()["state_id"] != first["id"]
    assert first["id"] in [solution["state_id"] for solution in nimbus.json()["all_solutions"]]
    assert host.explanation("bob", {"id": nimbus.json()["state_id"]}).status_code == 404
    saved = [{"state_id": first["id"], "solution_index": 0, "name": "kept"}]
    assert host.post("bob", "/method/nimbus/save", problem_id=2, solution_info=saved).status_code == 200

    second = host.solved("bob", session_id=session)
    assert second["archive_size"] == first["archive_size"] + second["evaluations"]
    resumed = host.post("bob", "/method/nimbus/get-or-initialize", problem_id=2, session_id=session)
    assert resumed.json()["state_id"] == nimbus.json()["state_id"]

    spare = host.post("bob", "/session/new", info="spare").json()["id"]
    gone = host.solved("bob", session_id=spare)
    assert host.client.delete(f"/session/{spare}", headers=host.headers["bob"]).is_success
    with host.engine.connect() as connection:
        kept = connection.scalars(text("select state_id from lemoo_run")).all()
    assert second["id"] in kept and gone["id"] not in kept


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"solver_options": {"budget": 51}}, "at most 50"),
        ({"solver_options": {"budget": "many"}}, "budget"),
        ({"solver_options": {"n_jobs": 64}}, "'n_jobs' is not one of"),
        ({"solver_options": {"seed": -1}}, "seed"),
        ({"scalarization_options": {"rho": 1}}, "scalarization_options"),
        ({"preference": {"aspiration_levels": {"c": 1}}}, "no value for 'gain'"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(host, body, message):
    reply = host.solve("ann", **body)
    assert reply.status_code == 422 and message in reply.json()["detail"]


def test_a_request_sets_its_budget_and_its_number_of_solutions(host):
    state = host.solved("ann", solver_options={"budget": 45, "solutions": 5, "seed": 1})
    assert 25 < state["evaluations"] <= 45 and len(state["solver_results"]) == 5
    with pytest.raises(InputError, match="at most 2,000"):
        desdeo_router(Settings(budget=5000))


def test_an_uploaded_simulator_is_not_run(host):
    assert host.solve("ann", problem_id=3).status_code == 403 and not host.ran.exists()


def upload(host, problem):
    from desdeo.api.models import ProblemDB, User
    from sqlmodel import Session

    with Session(host.engine) as session:
        session.add(stored := ProblemDB.from_problem(problem, user=session.get(User, USERS["ann"])))
        session.commit()
        return stored.id


@pytest.mark.parametrize("link", ["the session", "parent_state_id", "NIMBUS"])
def test_deleting_a_problem_leaves_the_states_of_another(host, link):
    session = host.post("ann", "/session/new", info=link).json()["id"]
    first = host.solved("ann", session_id=session)
    doomed = host.solved("ann", problem_id=upload(host, line()), session_id=session)
    if link == "NIMBUS":  # it takes the session's latest state for its parent, whatever the problem
        assert host.post("ann", "/method/nimbus/initialize", problem_id=1, session_id=session).status_code == 200
    parent = doomed["id"] if link == "parent_state_id" else None
    second = host.solved("ann", 0.4, session_id=session, parent_state_id=parent)
    assert second["archive_size"] - second["evaluations"] == (0 if parent else first["archive_size"])
    problems = host.client.get("/problem/all_info", headers=host.headers["ann"]).json()
    assert host.client.delete(f"/problem/{max(p['id'] for p in problems)}", headers=host.headers["ann"]).is_success
    assert [host.explanation("ann", state).status_code for state in (first, doomed, second)] == [200, 404, 200]


@pytest.mark.parametrize(("extra", "status"), [({"n_var": 3}, 200), ({"exec": "a program"}, 403)])
def test_a_problem_that_desdeo_provides_needs_no_trust_unless_its_options_could_name_a_program(host, extra, status):
    from desdeo.problem.external import PymooProblemParams, create_pymoo_problem

    problem = create_pymoo_problem(PymooProblemParams(name="zdt1", n_var=3))
    simulator = problem.simulators[0]
    simulator = simulator.model_copy(update={"parameter_options": simulator.parameter_options | {"extra": extra}})
    point = {"aspiration_levels": {"f_1": 0.2, "f_2": 0.5}}
    stored = upload(host, problem.model_copy(update={"simulators": [simulator]}))
    reply = host.solve("ann", problem_id=stored, preference=point)
    assert reply.status_code == status, reply.text
    if status == 200:
        best = reply.json()["solver_results"][0]
        assert best["optimal_objectives"]["f_1"] == best["optimal_variables"]["x_1"]


def test_the_manuals_lines_put_the_routes_behind_the_login(tmp_path, monkeypatch):
    from desdeo.api import app as module
    from fastapi import FastAPI
    from fastapi.testclient import TestClient

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "app", FastAPI())
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/desdeo.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(next(code for code in blocks if "desdeo_router()" in code), names := {})
    client = TestClient(names["app"])
    assert client.post("/method/lemoo/solve", json={"problem_id": 1}).status_code == 401
    assert client.get("/method/lemoo/explanation/1").status_code == 401
    assert list(tmp_path.iterdir()) == []


def test_a_stored_scenario_model_is_solved_for_those_who_may_use_its_problem(host):
    from desdeo.api.models import ProblemDB, ScenarioModelDB, User
    from desdeo.problem import Objective
    from desdeo.problem.testproblems import simple_scenario_model
    from sqlmodel import Session

    model = simple_scenario_model()
    stored = Objective(name="f_1", symbol="f_1", objective_type="surrogate", surrogates=["model.skops"])
    with Session(host.engine) as session:
        ann = session.get(User, USERS["ann"])
        session.add(problem := ProblemDB.from_problem(model.base_problem, user=ann))
        session.commit()
        versions = model, model.model_copy(update={"objectives": (stored, *model.objectives[1:])})
        session.add_all(rows := [ScenarioModelDB.from_scenario_model(m, ann, problem.id) for m in versions])
        session.commit()
        problem_id, (plain, untrusted) = problem.id, (row.id for row in rows)
    preference = {"preference_type": "reference_point", "aspiration_levels": {"f_1": 5, "f_2": 0, "f_3": 0}}

    def solve(user="ann", problem_id=problem_id, parent=None, **options):
        body = {"preference": preference, "solver_options": {"scenario_model_id": plain, "budget": 30} | options}
        return host.solve(user, problem_id=problem_id, parent_state_id=parent, **body)

    worst = solve().json()
    mean = solve(parent=worst["id"], over_scenarios="mean").json()
    for state, combine in ((worst, max), (mean, lambda f: 0.2 * f[0] + 0.3 * f[1] + 0.5 * f[2])):
        result = state["solver_results"][0]
        x, each = result["optimal_variables"]["x_1"], [result["optimal_variables"][f"s_{i}_x_2"] for i in (1, 2, 3)]
        assert result["optimal_objectives"]["f_3"] == pytest.approx(combine([(x - 3) ** 2 + y for y in each]))
    assert mean["archive_size"] == worst["evaluations"] + mean["evaluations"]
    assert "all 3 scenarios" in host.explanation("ann", worst).json()["text"]
    replies = solve("bob"), solve("bob", problem_id=2), solve(scenario_model_id=untrusted)
    assert [reply.status_code for reply in replies] == [400, 404, 403]
    page = f"/method/lemoo/page/{problem_id}/api"
    while (state := host.client.get(f"{page}/state", headers=host.headers["ann"]).json())["busy"]:
        time.sleep(0.02)
    host.post("ann", f"{page}/reference", version=state["version"], reference=[0, 5, 0], budget=12)
    while (state := host.client.get(f"{page}/state", headers=host.headers["ann"]).json())["busy"]:
        time.sleep(0.02)
    assert state["error"] is None and len(state["answers"][0]["variables"]) == len(state["variables"]) == 4


def test_nimbus_does_not_take_a_scenario_models_answer_for_one_of_its_problem(host):
    from desdeo.api.models import ScenarioModelDB, User
    from desdeo.problem import Scenario, ScenarioModel
    from sqlmodel import Session

    model = ScenarioModel(scenario_tree=["a", "b"], base_problem=line(), scenarios=dict.fromkeys("ab", Scenario()))
    with Session(host.engine) as database:
        database.add(row := ScenarioModelDB.from_scenario_model(model, database.get(User, USERS["bob"]), 2))
        database.commit()
        options = {"scenario_model_id": row.id}
    session = host.post("bob", "/session/new", info="shared").json()["id"]
    over, plain = (host.solved("bob", session_id=session, solver_options=each) for each in (options, None))
    nimbus = host.post("bob", "/method/nimbus/get-or-initialize", problem_id=2, session_id=session).json()
    states = [solution["state_id"] for solution in nimbus["all_solutions"]]
    assert plain["id"] in states and over["id"] not in states and plain["archive_size"] == plain["evaluations"]
