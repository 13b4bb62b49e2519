"""A design must work in every scenario. The best one is known in closed form."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from desdeo_lemoo import (
    EvaluationError,
    InputError,
    LEMOOMethod,
    RankingMethod,
    Real,
    RunFileError,
    Settings,
    Simulation,
    explain_results,
    suggest,
)

pytestmark = pytest.mark.slow
SCENARIOS = [
    {"load": 0.8, "site": "inland"},
    {"load": 1.0, "site": "inland"},
    {"load": 0.9, "site": "coast"},
    {"load": 0.6, "site": "coast"},
]


def joint(a, b, load, site):
    return {"mass": a, "life": 1 - b - 0.2 * (site == "coast"), "strength": a + b, "use": load / (a + b + 1)}


def problem_of(function=joint, scatter=None, **options):
    own = {"constraints": ["strength >= load"], "ideal": [0, 1], "nadir": [1, 0], "scenarios": SCENARIOS}
    variables = {name: Real(0, 1, scatter=scatter) for name in "ab"}
    return Simulation(function, variables, minimize=["mass"], maximize=["life"], **own | options)


def solved(problem, **settings):
    method = LEMOOMethod(problem, settings=Settings(**{"budget": 60} | settings), seed=0)
    method.iterate([0, 1])
    return method


@pytest.fixture(scope="module")
def method():
    return solved(problem_of())


def test_the_answer_is_the_best_in_the_worst_case_and_names_the_scenario_that_limits_it(method):
    answer, trials = method.answers[0], method.trials
    a, b = answer.variables
    assert (a, b) == pytest.approx((0.6, 0.4), abs=0.002) and answer.feasible  # a = b + 0.2, and a + b = 1
    assert answer.objectives.tolist() == [a, 1 - b - 0.2] and answer.margins[0].margin == a + b - 1
    assert trials.query("a == @a and b == @b")[["load", "site"]].sort_values("load").to_dict("records") == sorted(
        SCENARIOS, key=lambda scenario: scenario["load"]
    )
    assert answer.scenarios.limiting == "load = 1.0, site = inland" and answer.scenarios.by == "strength >= load"
    assert answer.values == {"a": a, "b": b, "mass": a, "life": 1 - b - 0.2, "strength": a + b}
    assert answer.evaluations == method.spent == len(trials) == len(method.archive) <= 60


def test_a_scenario_that_never_binds_is_seldom_run(method):
    assert len(method.trials.query("load == 0.6")) < 60 / 4 / 2


def test_the_search_leads_with_the_hardest_scenario_wherever_it_stands(tmp_path):
    def bar(a, b, load):
        return {"mass": a + b, "life": 1 - load / (1 + 9 * a * b), "strength": 2}

    problem = problem_of(bar, scenarios=[{"load": 0.1}, {"load": 1}, {"load": 0.2}], ideal=None, nadir=None)
    method = solved(problem, budget=80)
    assert method.trials.load.mode()[0] == 1 and method.scale.ideal[1] == pytest.approx(0.9, abs=0.01)
    method.save(tmp_path / "run")
    assert LEMOOMethod.load(tmp_path / "run", problem).archive.equals(method.archive)


def test_each_run_in_the_archive_has_its_own_verdict(method):
    table = method.archive
    assert table.feasible.tolist() == (table.a + table.b >= table.load).tolist()


def test_the_mean_counts_for_the_objectives_but_not_for_the_constraints(method):
    settings = replace(method.settings, over_scenarios="mean")
    with pytest.raises(InputError, match="continuing"):
        LEMOOMethod.continuing(method).amend(settings)
    answer = LEMOOMethod.continuing(method, settings=settings).iterate([0, 1]).answer
    assert answer.variables == pytest.approx([0.55, 0.45], abs=0.002) and answer.variables.sum() >= 1
    assert answer.objectives[1] == pytest.approx(0.9 - answer.variables[1]) and "the mean of them" in str(answer)


def test_unknown_ranges_are_those_of_the_worst_case():
    scale = solved(problem_of(ideal=None, nadir=None), budget=120).scale
    assert scale.ideal[1] == pytest.approx(0.8, abs=0.05) and scale.nadir[1] == pytest.approx(-0.1, abs=0.15)


def test_the_ranges_are_tested_in_every_scenario():
    answer = solved(problem_of(), budget="auto").answers[0]
    region = answer.explanation.region
    a, b = np.random.default_rng(0).uniform(region.lower, region.upper, (5000, 2)).T
    good = (a + b >= 1) & (a <= answer.objectives[0] + 0.02) & (0.8 - b >= answer.objectives[1] - 0.02)
    assert region.certified and good.mean() >= 0.95 and answer.evaluations >= 4 * region.samples


def test_a_unit_must_work_in_every_scenario():
    answer = solved(problem_of(scatter=0.02), budget=300).answers[0]
    true, claim = norm.cdf((answer.variables.sum() - 1) / (0.02 * 2**0.5)), answer.explanation.reliability
    assert max(0.95, claim.lower_bound) <= true <= 0.999 and answer.evaluations >= 4 * claim.samples > 100
    assert answer.scenarios.by == "strength >= load" and claim.nominal_share < 0.7


def test_a_design_that_fails_in_one_scenario_has_failed():
    def brittle(a, b, load, site):
        return None if load == 0.9 and b < 0.5 else joint(a, b, load, site)

    method = solved(problem_of(brittle), budget=120)
    assert method.answers[0].feasible and 0.5 <= method.answers[0].variables[1] <= 0.55
    assert "site = coast" in method.evaluate({"a": 0.9, "b": 0.2}).design.failure


def test_a_first_batch_is_filled_while_the_hardest_scenario_is_unknown():
    method = LEMOOMethod(problem_of(None), settings=Settings(budget=200), seed=0)
    assert len(np.unique(method.ask([0, 1], count=10), axis=0)) == 10


def test_a_what_if_is_run_in_all_scenarios(method):
    copy = LEMOOMethod.continuing(method)
    mine = copy.evaluate({"a": 0.5, "b": 0.45})
    assert not mine.feasible and mine.objectives == pytest.approx([0.5, 0.35]) and copy.spent == method.spent + 4


def test_a_budget_that_is_too_small_for_the_scenarios_is_refused():
    with pytest.raises(InputError, match="4 need a budget of 12, not 11"):
        solved(problem_of(), budget=11)
    assert solved(problem_of(), budget=12).answers[0].scenarios.objectives.shape == (4, 2)


def test_a_stop_still_gives_a_design_that_was_run_in_all_scenarios():
    method = LEMOOMethod(problem_of(), seed=0)
    method.progress = lambda state: state.evaluations >= 9
    assert method.iterate([0, 1]).answer.scenarios is not None and method.spent == 9
    early = LEMOOMethod(problem_of(), seed=0)
    early.progress = lambda state: True
    with pytest.raises(EvaluationError, match="every scenario"):
        early.iterate([0, 1])


def test_a_saved_run_knows_its_scenarios_and_takes_a_new_one(method, tmp_path):
    method.save(tmp_path / "run")
    assert str(LEMOOMethod.load(tmp_path / "run", method.problem).answers[0]) == str(method.answers[0])
    harder = problem_of(scenarios=[*SCENARIOS, {"load": 1.2, "site": "inland"}])
    with pytest.raises(RunFileError, match="continuing"):
        LEMOOMethod.load(tmp_path / "run", harder)
    answer = LEMOOMethod.continuing(tmp_path / "run", problem=harder).iterate([0, 1])
    assert answer.variables == pytest.approx([0.7, 0.5], abs=0.003)


def test_a_correction_in_one_scenario_reaches_the_answer(method):
    copy, (a, b) = LEMOOMethod.continuing(method), method.answers[0].variables
    run = {"a": a, "b": b} | SCENARIOS[3]
    copy.tell(run, joint(**run) | {"strength": 0.1}, replace=True)
    assert not copy.answers[0].feasible and "OUT OF DATE" in str(copy.answers[0])
    assert copy.answers[1].feasible and copy.answers[1].variables.tolist() != [a, b]


def test_every_candidate_of_a_ranking_has_its_worst_values():
    method = RankingMethod(problem_of(), settings=Settings(certify=False), seed=0)
    for design in (*method.start().candidates, method.iterate([0, 1, 2, 3, 4]).answer.design):
        a, b = design.variables
        assert design.objectives.tolist() == [a, 1 - b - 0.2] and design.feasible == (a + b >= 1)


@pytest.mark.parametrize("seed", [0, 3])
def test_a_laboratory_gets_runs_with_their_scenarios(seed):
    problem, table = problem_of(None), None
    for _ in range(12):
        batch = suggest(problem, table, [0, 1], count=4, seed=seed)[["a", "b", "load", "site"]]
        table = pd.concat(
            [table, pd.DataFrame([run | joint(**run) for run in batch.to_dict("records")])], ignore_index=True
        )
    answer = explain_results(table, [0, 1], problem=problem)
    assert answer.feasible and answer.variables == pytest.approx([0.6, 0.4], abs=0.01) and answer.scenarios
    with pytest.raises(InputError, match="every scenario"):
        explain_results(table.query("site == 'inland'"), [0, 1], problem=problem)


def test_with_noise_the_values_are_the_worst_of_the_scenarios_means():
    rng = np.random.default_rng(0)

    def noisy(a, b, load, site):
        return joint(a, b, load, site) | {"mass": a + 0.02 * rng.normal()}

    method = solved(problem_of(noisy, noisy=True), budget=120)
    answer, trials = method.answers[0], method.trials
    runs = trials[(trials[["a", "b"]] == answer.variables).all(axis=1)].groupby("load").mass
    assert runs.size().min() > 1 and answer.objectives[0] == answer.scenarios.objectives[:, 0].max()
    assert answer.objectives[0] == pytest.approx(runs.mean().max(), abs=1e-12)


def test_a_single_scenario_is_only_named():
    text = " ".join(str(solved(problem_of(scenarios=SCENARIOS[:1]), budget=20).answers[0]).split())
    assert "the only scenario, load = 0.8, site = inland." in text and "worst" not in text
