"""Files that release 0.2.0 wrote open whole."""

import json
import shutil

import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, LEMOOMethod, RankingMethod, RunFileError, write_report
from desdeo_lemoo.problems import example
from tests.helpers import ROOT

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
