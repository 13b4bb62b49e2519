"""Files that releases 0.2.0 and 0.3.0 wrote open whole."""

import json
import shutil

import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, LEMOOMethod, RankingMethod, RunFileError, write_report
from desdeo_lemoo.problems import example
from desdeo_lemoo.ui.loading import load_problem
from tests.helpers import ROOT
from tests.runs.released import shelves

FIXTURES = ROOT / "tests/fixtures"
LAB = FunctionProblem(None, [0, 0], [0.8, 0.8], objective_names=["mass", "drag"], ideal=[0, 0], nadir=[1, 1])


def lab_results(x):
    return np.column_stack([x[:, 0] ** 2 + x[:, 1], (x[:, 0] - 1) ** 2 + x[:, 1]])


@pytest.mark.parametrize(
    ("name", "kind", "problem"),
    [
        ("format-1", RankingMethod, "clutch-brake"),
        ("format-1-chosen", LEMOOMethod, "crash"),
        ("format-1-ranking", RankingMethod, "welded-beam"),
        ("format-1-paper", LEMOOMethod, "crash"),
    ],
)
def test_all_that_a_file_holds_is_there_also_after_saving_it_again(tmp_path, name, kind, problem):
    _, state, *evaluations = map(json.loads, (FIXTURES / f"{name}.lemoo").read_bytes().splitlines())
    first = kind.load(FIXTURES / f"{name}.lemoo", example(problem))
    first.save(tmp_path / "again")
    for method in (first, kind.load(tmp_path / "again", example(problem))):
        rows = [e["design"] + e["objectives"] + e["constraints"] for e in evaluations]
        assert method.archive.iloc[:, : len(rows[0])].to_numpy().tolist() == rows
        assert (
            method.seed == state["seed"]
            and vars(method.settings).items()
            >= {key: value for key, value in state["settings"].items() if not isinstance(value, dict)}.items()
        )
        assert [r.levels.tolist() for r in method.run.rankings] == [r["levels"] for r in state["rankings"]]
        assert len(method.answers) == len(state["answers"])
        for answer, old in zip(method.answers, state["answers"], strict=True):
            region, old_region = answer.explanation.region, old["explanation"]["region"]
            assert answer.variables.tolist() == old["design"]["variables"] and answer.evaluations == old["evaluations"]
            assert [region.lower.tolist(), region.upper.tolist()] == [old_region["lower"], old_region["upper"]]
            assert region.certified == old_region["certified"]
            assert [list(generation) for generation in answer.history] == old["history"]
            assert [design.row for design in answer.alternatives] == [d["row"] for d in old["alternatives"]]
            assert (answer.preference and list(answer.preference.rules)) == (old["preference"] or {}).get("rules")
            assert str(answer)


def test_the_choice_is_kept(tmp_path):
    method = LEMOOMethod.load(FIXTURES / "format-1-chosen.lemoo", example("crash"))
    assert method.start().variables.tolist() == method.answers[0].variables.tolist()
    assert not method.continue_evolution()
    write_report(method, tmp_path / "report.html")
    assert "Answer 1 of 2" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_an_interrupted_ranking_goes_on():
    method = RankingMethod.load(FIXTURES / "format-1.lemoo", example("clutch-brake"))
    assert method.interrupted and method.iterate().feasible and len(method.answers) == 3


@pytest.mark.parametrize("asks_first", [False, True])
def test_designs_that_were_waiting_can_still_be_told(tmp_path, asks_first):
    path = shutil.copy(FIXTURES / "format-1-waiting.lemoo", tmp_path)
    waiting = np.loadtxt(FIXTURES / "format-1-waiting.csv", delimiter=",", skiprows=1)
    method = LEMOOMethod.load(path, LAB)
    if asks_first:
        method.ask()
    method.tell(waiting, lab_results(waiting))
    method = LEMOOMethod.load(path, LAB)
    assert len(method.archive) == 16
    assert {*map(tuple, waiting)} <= {*map(tuple, method.archive[["x1", "x2"]].to_numpy())}
    while len(designs := method.ask()):
        method.tell(designs, lab_results(designs))
    assert method.start().evaluations == len(method.archive) <= 24


def test_a_line_that_a_failed_write_tore_is_passed_over_but_truncation_is_not(tmp_path):
    *lines, last = (FIXTURES / "format-1-waiting.lemoo").read_bytes().splitlines(keepends=True)
    (tmp_path / "run").write_bytes(b"".join([*lines, last[:30], last]))
    assert len(LEMOOMethod.load(tmp_path / "run", LAB).archive) == 11
    (tmp_path / "run").write_bytes((FIXTURES / "format-1-paper.lemoo").read_bytes()[:-200])
    with pytest.raises(RunFileError, match="truncated"):
        LEMOOMethod.load(tmp_path / "run", example("crash"))


def entries_of(name, kind):
    return [line[kind] for line in map(json.loads, (FIXTURES / name).read_bytes().splitlines()) if kind in line]


@pytest.mark.parametrize("name", ["chosen", "ranking", "certify"])
def test_all_that_a_file_of_version_2_holds_is_there_also_after_saving_it_again(tmp_path, name):
    name = f"format-2-{name}.lemoo"
    state, first = entries_of(name, "state")[-1], LEMOOMethod.load(FIXTURES / name, shelves())
    after_state = (FIXTURES / name).read_text().rpartition('{"state"')[2].splitlines()[1:]
    rows = entries_of(name, "evaluation") + state["results"] + [json.loads(line)["result"] for line in after_state]
    first.save(tmp_path / "again")
    for method in (first, LEMOOMethod.load(tmp_path / "again", shelves())):
        stored = [trial.result for trial in method.run.log.trials.values()]
        assert [(r.design.tolist(), r.values.tolist(), r.failure, r.outputs, r.cost) for r in stored] == [
            (e["design"], e["objectives"] + e["constraints"], e.get("failure"), e.get("outputs") or {}, e["cost"])
            for e in rows
        ]
        assert {key: getattr(method.settings, key) for key in state["settings"]} == state["settings"]
        assert [r.rows.tolist() for r in method.run.rankings] == [r["rows"] for r in state["rankings"]]
        assert (method.chosen and method.chosen.variables.tolist()) == (
            state["decision"] and state["decision"]["design"]["variables"]
        )
        for answer, old in zip(method.answers, entries_of(name, "answer"), strict=True):
            assert method.archive.loc[old["design"]["row"], ["mass", "load"]].tolist() == old["design"]["objectives"]
            assert answer.explanation.region.lower_bound == old["explanation"]["region"]["lower_bound"]
            assert answer.evaluations == old["evaluations"] and str(answer)


@pytest.mark.parametrize(
    ("name", "kind", "answers", "most"), [("ranking", RankingMethod, 2, 30), ("certify", LEMOOMethod, 1, 40)]
)
def test_an_interrupted_step_of_version_2_goes_on_within_its_budget(tmp_path, name, kind, answers, most):
    method = kind.load(shutil.copy(FIXTURES / f"format-2-{name}.lemoo", tmp_path), shelves())
    before = method.archive
    assert method.interrupted and method.iterate().feasible and len(method.answers) == answers
    assert len(before) < method.spent <= most and method.archive.head(len(before)).equals(before)


def test_designs_that_waited_in_version_2_keep_waiting_and_its_problem_file_still_fits(tmp_path):
    path, problem = shutil.copy(FIXTURES / "format-2-waiting.lemoo", tmp_path), FIXTURES / "format-2-lab.toml"
    method = LEMOOMethod.load(path, load_problem(str(problem)))
    designs = method.ask()
    assert designs.ravel().tolist() == [49.0, 46.1, 50.4] and method.spent == 6
    while len(designs):
        method.tell(designs, np.hstack([designs, 80 - (designs - 90) ** 2 / 60]))
        designs = method.ask(count=2)
    assert method.start().evaluations == method.spent == 12
