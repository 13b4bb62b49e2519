"""Designs whose variables scatter. The true reliability of each is known in closed form."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from desdeo_lemoo import (
    Bounds,
    InputError,
    LEMOOMethod,
    Levels,
    RankingMethod,
    Real,
    RunFileError,
    Settings,
    Simulation,
    explain_results,
    suggest,
)
from tests.helpers import on_most_seeds

pytestmark = pytest.mark.slow
A, B = 0.04, 0.01
DEVIATION = np.hypot(A, B)


def joint(a, b, **_):
    return {"mass": a, "cost": b, "strength": a + b}


def problem_of(function=joint, a=A, b=B, **options):
    variables = {"a": Real(0, 1, scatter=a), "b": Real(0, 1, scatter=b)} | options.pop("variables", {})
    own = {"minimize": ["mass", "cost"], "constraints": ["strength >= 1"], "ideal": [0, 0], "nadir": [1, 1]}
    return Simulation(function, variables, **own | options)


def reliability_of(design, deviation=DEVIATION):
    return norm.cdf((design[0] + design[1] - 1) / deviation)


def solved(problem, preference=(0, 0), seed=0, **settings):
    method = LEMOOMethod(problem, settings=Settings(**{"budget": 140} | settings), seed=seed)
    method.iterate(preference)
    return method


@pytest.fixture(scope="module")
def method():
    return solved(problem_of())


@pytest.fixture
def copy(method):
    return LEMOOMethod.continuing(method)


def test_the_answer_keeps_the_margin_that_its_scatter_needs_and_says_what_that_cost(method):
    answer, least = method.answers[0], 0.5 + norm.ppf(0.95) * DEVIATION / 2
    claim, true = answer.explanation.reliability, reliability_of(answer.variables)
    assert least <= answer.objectives.max() <= least + 0.012 and answer.evaluations == method.spent <= 140
    assert 0.8 <= claim.lower_bound <= true and claim.expected == pytest.approx(true, abs=0.015)
    assert claim.cost == pytest.approx(dict(zip(["mass", "cost"], answer.objectives - 0.5, strict=True)), abs=0.004)
    assert claim.nominal_share == pytest.approx(0.5, abs=0.08) and not claim.falls_short
    (limit,) = claim.limits
    assert limit.name == "strength >= 1" and limit.causes == {"a": pytest.approx(A**2 / DEVIATION**2, abs=0.03)}
    assert (answer.explanation.printed == answer.variables).all() and len(str(answer.values["a"])) < 9
    assert f"{round(claim.share_good * claim.samples)} of {claim.samples} fresh units" in " ".join(str(answer).split())


def test_the_claim_counts_the_tests_own_units_which_have_the_stated_scatter(method):
    answer, units = method.answers[0], method.trials.query("purpose == 'test'")
    claim = answer.explanation.reliability
    assert claim.samples == len(units) == 59 and claim.share_good == (units.strength >= 1).mean()
    assert units[["a", "b"]].std().tolist() == pytest.approx([A, B], rel=0.3)
    assert claim.means["mass"] == pytest.approx(units.mass.mean())


def test_no_hint_or_alternative_leads_back_to_the_constraint():
    answer = solved(problem_of(), budget=400).answers[0]
    offered = [each.variables for each in (*answer.alternatives, *answer.explanation.hints)]
    assert offered and min(map(reliability_of, offered)) > 0.9
    assert all(hint.losses for hint in answer.explanation.hints)
    assert answer.explanation.region.lower_bound and answer.explanation.reliability.samples >= 59


@pytest.mark.parametrize(("required", "seed"), [(0.7, 0), (0.99, 0), (0.99, 1), (0.999, 2)])
def test_the_setting_says_how_reliable(required, seed):
    answer = solved(problem_of(), seed=seed, reliability=required, budget=60, certify=False).answers[0]
    assert required <= reliability_of(answer.variables) <= 1 - (1 - required) / 3
    assert answer.explanation.reliability.lower_bound is None and "No built units were tested" in str(answer)


def test_a_cheap_margin_is_taken_so_that_the_test_shows_the_whole_reliability():
    claim = solved(problem_of(a="+-0.1%", b="+-0.1%")).answers[0].explanation.reliability
    assert claim.is_shown and claim.lower_bound == 0.95 and max(claim.cost.values()) < 0.002


def test_hard_limits_hold_for_the_units_too():
    answer = solved(problem_of(), Bounds(upper=[0.4, None], point=[0, 0])).answers[0]
    a, b = (answer.variables + np.random.default_rng(0).normal(size=(20_000, 2)) * [A, B]).T
    assert 0.95 <= np.mean((a <= 0.4) & (a + b >= 1)) <= 0.99 and not answer.unmet
    assert "mass <= 0.4" in [limit.name for limit in answer.explanation.reliability.limits]


@on_most_seeds
def test_the_mean_objective_keeps_away_from_a_steep_side(seed):
    def slope(x):
        return np.exp(60 * (x - 0.6)) / 60 - x

    problem = Simulation(
        lambda x: {"f": slope(x)}, {"x": Real(0, 1, scatter=0.03)}, minimize=["f"], ideal=[-1], nadir=[0]
    )
    answer = solved(problem, [-1], seed, budget=50, certify=False).answers[0]
    assert answer.values["x"] == pytest.approx(0.6 - 60 * 0.03**2 / 2, abs=0.02)  # without scatter it is 0.6


@pytest.mark.parametrize(
    ("beyond", "constraints", "named"),
    [
        (lambda a, b: None, [], "the run itself fails"),
        (lambda a, b: {"mass": 1e6, "cost": 1e6}, [], "the run itself fails"),
        (lambda a, b: joint(a, b) | {"holds": False}, ["holds == True"], "holds == True"),
        (lambda a, b: joint(a, b) | {"excess": 1 - a - b}, ["excess <= 0"], "excess <= 0"),
    ],
)
def test_a_design_keeps_away_from_a_barrier(beyond, constraints, named):
    def fragile(a, b):
        return joint(a, b) | {"holds": True, "excess": 0} if a + b >= 1 else beyond(a, b)

    answer = solved(problem_of(fragile, constraints=constraints), budget=200).answers[0]
    claim, true = answer.explanation.reliability, reliability_of(answer.variables)
    assert true >= max(0.9, claim.lower_bound) and answer.objectives.max() < 0.58
    assert {limit.name for limit in claim.limits} <= {named} and claim.means["mass"] < 1


def test_a_set_of_solutions_keeps_the_margin_too():
    solutions = solved(problem_of(), budget=200, solutions=5).answers[0].solutions
    assert len(solutions) == 5 and min(reliability_of(design.variables) for design in solutions) > 0.9


def test_if_no_design_is_reliable_it_says_so_with_the_best_and_the_tolerance_to_tighten():
    answer = solved(problem_of(constraints=["0.95 <= strength <= 1.05"])).answers[0]
    claim = answer.explanation.reliability
    assert answer.headline().startswith("NOT RELIABLE ENOUGH") and answer.variables.sum() == pytest.approx(1, abs=0.01)
    assert claim.expected == pytest.approx(2 * norm.cdf(0.05 / DEVIATION) - 1, abs=0.03)
    assert claim.tighten == {"a": "0.02"} and not claim.loosen and claim.lower_bound < 0.78


def test_a_catalogue_and_a_fixed_part_scatter_between_their_values():
    def divider(top, bottom, supply):
        return {"volts": supply * bottom / (top + bottom), "current": supply / (top + bottom)}

    values = [10, 12, 15, 18, 22, 27, 33, 39, 47, 56, 68, 82]
    variables = {name: Levels(values, scatter="+-2%") for name in ("top", "bottom")}
    problem = Simulation(
        divider,
        variables | {"supply": Real(5, 5, scatter="+-3%")},
        minimize=["current"],
        constraints=["1.5 <= volts <= 1.72"],
    )
    answer = solved(problem, [0]).answers[0]
    # 82 and 39 give 1.61 V, and at the ends of all tolerances 1.52 to 1.705 V.
    assert answer.variables.tolist() == [82, 39, 5] and answer.explanation.reliability.is_shown and not answer.notes


def test_a_unit_that_breaks_a_known_constraint_fails_without_being_run():
    method = solved(problem_of(constraints=["a + b >= 1"]), reliability=0.8)
    before, claim, trials = method.spent, method.assess(), method.trials
    assert (trials.a + trials.b >= 1 - 1e-11).all()
    assert round(claim.share_good * claim.samples) == method.spent - before < claim.samples
    assert reliability_of(method.answers[0].variables) >= 0.8


def test_assess_tests_other_tolerances_and_other_designs(copy):
    design, before = copy.answers[0].variables, copy.spent
    looser = copy.assess({"a": 3 * A})
    true = reliability_of(design, np.hypot(3 * A, B))
    assert looser.falls_short and looser.lower_bound <= true and looser.expected == pytest.approx(true, abs=0.03)
    assert copy.spent - before == looser.samples == 59 and looser.scatter == {"a": "0.12", "b": "0.01"}

    safe = copy.assess(design={"a": 0.6, "b": 0.56}, evaluations=0)
    assert safe.lower_bound is None and copy.spent - before == 59 and len(copy.answers) == 1
    # 0.16 is 1.98 deviations with twice a's scatter, 2.5 with five times b's, and 1.49 with ten times.
    assert safe.loosen == {"a": "0.08", "b": "0.05"}


def test_assess_serves_a_problem_without_scatter_whose_answer_warns_and_offers_its_centre():
    method = solved(problem_of(a=None, b=None))
    answer, region = method.answers[0], method.answers[0].explanation.region
    assert answer.explanation.reliability is None and answer.explanation.sits_on == ("strength >= 1",)
    assert f"design {answer.centre.design.number} (answer.centre)" in " ".join(str(answer).split())
    assert answer.centre.variables == pytest.approx((region.lower + region.upper) / 2, abs=0.001)
    assert answer.centre.values == {"a": answer.centre.variables[0], "b": answer.centre.variables[1]} | joint(
        *answer.centre.variables
    )
    with pytest.raises(InputError, match="Nothing scatters"):
        method.assess()
    assert method.assess("+-1%").falls_short and method.assess("+-1%", answer.centre).is_shown


def test_a_design_with_room_gets_no_warning():
    def bowl(a, b):
        return {"mass": (a - 0.7) ** 2 + (b - 0.7) ** 2, "cost": (a - 0.9) ** 2 + (b - 0.7) ** 2, "strength": a + b}

    assert solved(problem_of(bowl, a=None, b=None), budget=60).answers[0].explanation.sits_on == ()


def test_a_rule_of_single_values_does_not_read_as_robustness():
    variables = {name: Levels([0, 0.25, 0.5, 0.75, 1]) for name in "ab"}
    answer = solved(problem_of(variables=variables), budget=60).answers[0]
    assert answer.explanation.region.certified and "says nothing of parts that scatter" in " ".join(str(answer).split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"scatter": {"c": 1}}, "'c' is not one of"), ({"evaluations": 3}, "from 9"), ({"design": [2, 0]}, "bounds")],
)
def test_assess_refuses_wrong_input_before_it_spends(copy, arguments, cause):
    with pytest.raises(InputError, match=cause):
        copy.assess(**arguments)
    assert copy.spent == copy.answers[0].evaluations


def test_certify_tests_the_units_of_a_design_that_was_left_untested():
    method = solved(problem_of(), budget="auto", total_budget=110)
    assert method.answers[0].explanation.reliability.lower_bound is None
    answer = method.certify(59).answer
    claim = answer.explanation.reliability
    assert 0.8 <= claim.lower_bound <= reliability_of(answer.variables) and claim.cost and method.spent <= 110


def test_a_ranking_gets_a_reliable_favourite():
    method = RankingMethod(problem_of(), seed=0)
    order = np.argsort(method.start().content["objectives"].max(axis=1)).tolist()
    answer = method.iterate(order).answer
    assert reliability_of(answer.variables) >= max(0.95, answer.explanation.reliability.lower_bound)


def test_a_saved_run_keeps_the_claim_and_knows_its_scatter(method, tmp_path):
    method.save(tmp_path / "run")
    loaded = LEMOOMethod.load(tmp_path / "run", method.problem)
    assert loaded.answers[0].explanation.reliability == method.answers[0].explanation.reliability
    assert loaded.answers[0].to_dict()["explanation"]["reliability"]["samples"] == 59
    with pytest.raises(RunFileError, match="differ in scatter"):
        LEMOOMethod.load(tmp_path / "run", problem_of(a=0.01))
    settings = replace(method.settings, budget=30, certify=False)
    tighter = LEMOOMethod.continuing(tmp_path / "run", problem=problem_of(a=0.01), settings=settings).iterate([0, 0])
    assert 0.95 <= reliability_of(tighter.variables, np.hypot(0.01, B)) <= 0.99


def test_a_later_result_does_not_take_the_answer_back_but_a_corrected_unit_voids_its_test(copy):
    copy.tell({"a": 0.5, "b": 0.5}, joint(0.5, 0.5))
    assert len(copy.answers) == 1 and not copy.answers[0].notes
    unit = copy.trials.query("purpose == 'test' and strength > 1.1").iloc[0]
    copy.tell({"a": unit.a, "b": unit.b}, joint(unit.a, unit.b) | {"strength": 0.99}, replace=True)
    assert "OUT OF DATE" in str(copy.answers[0]) and copy.answers[1].explanation.reliability.lower_bound is None


def test_a_laboratory_is_led_to_a_reliable_design():
    problem, table = problem_of(None), None
    for _ in range(8):
        batch = suggest(problem, table, [0, 0], count=4)[["a", "b"]]
        table = pd.concat([table, batch.assign(**joint(batch.a, batch.b))], ignore_index=True)
    answer = explain_results(table, [0, 0], problem=problem)
    assert reliability_of(answer.variables) >= 0.94 and answer.objectives.max() < 0.55


def test_limits_that_cannot_be_met_still_count_for_the_units():
    method = solved(problem_of(), Bounds(upper=[0.3, 0.3]))
    claim = method.answers[0].explanation.reliability
    assert method.answers[0].unmet and claim.expected < 0.01 and claim.lower_bound is None and claim.cost is None
    assert "mass <= 0.3" in [limit.name for limit in claim.limits] and method.assess(evaluations=9).share_good == 0


def told(problem, make):
    """`make` gets a unit of a test, and gives it as it was made, or None to withdraw it."""
    method = LEMOOMethod(problem, settings=Settings(budget=130), seed=0)
    method.ask([0, 0], count=4)
    for _ in range(100):
        for trial in method.waiting:
            made = make(trial.design) if trial.purpose.value == "test" else trial.design
            method.withdraw(trial.number) if made is None else method.tell(made, joint(*made))
        if method.answers:
            break
        method.ask(count=4)
    return method


def test_withdrawing_the_poor_units_does_not_raise_the_claim():
    method = told(
        problem_of(None, constraints=["0.95 <= strength <= 1.05"]), lambda x: x if abs(x.sum() - 1) < 0.05 else None
    )
    claim = method.answers[0].explanation.reliability
    assert claim.lower_bound <= 2 * norm.cdf(0.05 / DEVIATION) - 1 and not claim.is_refuted
    assert claim.missing == claim.samples - claim.good > 0 and f"{claim.missing} without a result" in claim.summary()


def test_it_says_how_many_units_were_made_differently():
    method = told(problem_of(None), lambda x: x + 2e-5)
    claim = method.answers[0].explanation.reliability
    assert claim.lower_bound is None and claim.altered >= 40 and f"leaves out {claim.altered} made" in claim.summary()


@pytest.mark.parametrize("reference", [[0, 0], [0, 0.001]])
def test_the_same_design_or_its_near_twin_keeps_its_test(reference):
    method = solved(problem_of(), budget="auto")
    first, again = method.answers[0], method.iterate(reference).answer
    old, new = first.explanation.reliability, again.explanation.reliability
    assert again.design.row == first.design.row and again.evaluations < 30 <= old.samples
    assert (new.lower_bound, new.samples, new.share_good) == (old.lower_bound, old.samples, old.share_good)
    assert again.explanation.allowance <= first.explanation.allowance


def test_an_answer_tells_of_a_later_test_of_its_own_design(copy, tmp_path):
    claim = copy.answers[0].explanation.reliability
    copy.assess({"a": 2 * A}, evaluations=9)
    assert not copy.answers[0].notes
    found = copy.assess(evaluations=20)
    copy.save(tmp_path / "run")
    answer = LEMOOMethod.load(tmp_path / "run", copy.problem).answers[0]
    assert f"{found.good} of {found.samples} units" in answer.notes[0] and answer.explanation.reliability == claim


def test_assess_says_so_if_the_total_budget_cannot_pay_for_a_test():
    method = solved(problem_of(), budget=40, total_budget=40)
    with pytest.raises(InputError, match="too few for a test"):
        method.assess()
    assert method.assess(evaluations=0).expected > 0.9


@pytest.mark.parametrize("change", [{"a": 1.001 * A}, {"constraints": ["strength >= 1", "strength <= 2"]}])
def test_a_changed_problem_gets_a_new_test(change):
    method = LEMOOMethod.continuing(solved(problem_of(), budget="auto"), problem=problem_of(**change))
    answer = method.iterate([0, 0]).answer
    assert answer.evaluations >= answer.explanation.reliability.samples >= 59
