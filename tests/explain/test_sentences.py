"""The sentences around the tested ranges, each read as it stands and checked on the true function."""

import zlib

import numpy as np
import pandas as pd
import pytest

from desdeo_lemoo import Bounds, FunctionProblem, LEMOOMethod, Levels, Real, Simulation, explain_results
from tests.helpers import method_for, true_good_share, two_wells, wells

SEEDS = range(3)


def text(answer):
    return " ".join(str(answer).split())


def outputs(bias, load, bypass):
    """The bypass sets the corner frequency, and is idle above 20. More bias costs power, and gives speed."""
    gain = bias * load / np.hypot(1, 0.01 / bypass)
    return {"power": bias, "delay": load + 0.1 / bias, "gain": gain, "corner": 800 / bypass}


def stage(bypass):
    variables = {"bias": Real(0.1, 10, log=True), "load": Real(0.1, 10, log=True), "bypass": bypass}
    limits = ["gain >= 1", "corner <= 40"]
    return Simulation(outputs, variables, minimize=["power", "delay"], constraints=limits, ideal=[0, 0], nadir=[4, 4])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("bypass", [Real(1, 1000, log=True), Levels(np.geomspace(1, 1000, 25).round(2).tolist())])
def test_an_idle_variable_gets_its_range_and_each_side_its_true_cause(bypass, seed):
    answer = method_for(stage(bypass), seed, budget=100).iterate([0, 0]).answer
    region = answer.explanation.region
    power, delay, gain, corner = outputs(*region.cut_box.sample(500, np.random.default_rng(0)).T).values()
    is_close = (np.column_stack([power, delay]) <= answer.objectives + region.tolerance).all(axis=1)
    assert (is_close & (gain >= 1) & (corner <= 40)).mean() >= 0.85
    assert region.lower[2] < 100 and region.upper[2] == 1000
    assert region.lower_stop[:2] == ("gain >= 1", "gain >= 1")
    assert region.lower_stop[2] in ({"corner <= 40"} if region.lower[2] < 30 else {"corner <= 40", ""})
    assert region.upper_stop == ("power", "delay", "its bound")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_variable_without_effect_is_never_tight_or_stopped(seed):
    def objectives(x):
        return np.exp(np.column_stack([3 * x[:, 0] - x[:, 1], x[:, 1] - 3 * x[:, 0] ** 2]))

    problem = FunctionProblem(objectives, [0] * 3, [1] * 3, ideal=[0, 0], nadir=[8, 3])
    for budget in (25, 60):
        answer = method_for(problem, seed, budget=budget).iterate([0, 0])
        region = answer.explanation.region
        assert region.status[2] != "tight" and {region.lower_stop[2], region.upper_stop[2]} <= {"", "its bound"}
    assert (region.lower[2], region.upper[2]) == (0, 1) and "What stops each side is by the models" in text(answer)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_search_that_missed_a_well_speaks_only_of_its_own_place(seed, tmp_path):
    def objectives(x):
        broad, narrow = (((x[:, 1:] - centre) ** 2).sum(axis=1, keepdims=True) for centre in (0.35, 0.9))
        depth = 0.35 * np.exp(-broad / 0.03) + 0.6 * np.exp(-narrow / 1e-4)
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) + 0.6 - depth

    problem = FunctionProblem(objectives, [0] * 3, [1] * 3, ideal=[0, 0], nadir=[1, 1])
    method = method_for(problem, seed, tmp_path / "run.lemoo", budget=60, certify=False)
    answer = method.iterate([0, 0]).answer
    assert answer.objectives == pytest.approx([0.75, 0.75], abs=0.01)  # the narrow well gives 0.5
    assert (answer.converged, answer.improving) == (True, None) and "a better design may lie elsewhere" in text(answer)
    assert text(LEMOOMethod.load(tmp_path / "run.lemoo", problem).answers[0]) == text(answer)


@pytest.mark.parametrize(("budget", "improving"), [(5, True), (60, False)])
def test_models_that_are_right_everywhere_speak_for_the_whole_space(budget, improving):
    answer = method_for(wells(), budget=budget).iterate([0, 0]).answer
    assert answer.improving is improving and ("unlikely to gain much" in text(answer)) != improving


@pytest.mark.parametrize("seed", SEEDS)
def test_a_gain_that_fades_within_the_relaxation_is_not_overstated(seed):
    def loss(x):  # it falls toward x = 0, and turns just beyond
        return 40 * (x + 0.004) ** 2

    def objectives(x):
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) + loss(x[:, 1:2]) + 0.1 * x[:, 2:]

    problem = FunctionProblem(objectives, [0] * 3, [1] * 3, ideal=[0, 0], nadir=[1, 1])
    limits = method_for(problem, seed).iterate([0, 0]).explanation.obstacles.limits
    truth = {"x2's lower bound": loss(0) - loss(-0.004), "x3's lower bound": 0.001}
    assert "x3's lower bound" in [limit.name for limit in limits]
    for limit in limits:
        assert list(limit.gains.values()) == pytest.approx([truth[limit.name]] * 2, rel=0.1)


def test_a_hint_names_no_row_that_another_beats():
    # For cost, the second row gains about the step that hints aim for, but the third is better in both.
    rows = pd.DataFrame({"x": range(5), "cost": [5, 4.5, 2, 0, 10], "waste": [5, 7, 6.5, 10, 0]})
    hints = explain_results(rows, [5, 5], variables=["x"], objectives=["cost", "waste"]).explanation.hints
    assert [hint.reference.tolist() for hint in hints] == [[2, 6.5], [10, 0]]


def test_hints_stay_unbeaten_after_more_tests():
    method = method_for(wells(), budget=12)
    method.iterate([0, 0])
    hints = method.certify(60).explanation.hints
    known = method.archive[["f1", "f2"]].to_numpy()
    assert hints and not any((known < hint.reference).all(axis=1).any() for hint in hints)


@pytest.mark.parametrize(("most", "gain"), [(0.52, 0.02), (0.4, 0), (-1, 0)])
def test_a_hint_keeps_to_the_hard_limits(most, gain):
    problem = FunctionProblem(lambda x: np.column_stack([x, 1 - x]), [0], [1], ideal=[0, 0], nadir=[1, 1])
    method = method_for(problem)
    answer = method.iterate(Bounds(upper={"f2": most}, point=[0, 0]))
    hint = method.trade_off("f1")
    assert hint.gain == pytest.approx(gain, abs=0.002) and ("within your limits" in str(hint)) == (gain == 0)
    assert [each.objective for each in answer.explanation.hints] == ["f1", "f2"][(gain == 0) : 1 + (most > 0)]
    assert all(each.reference[1] <= most for each in answer.explanation.hints)


@pytest.mark.parametrize("spoilt", [np.nan, 0.3])
def test_the_models_make_no_rule_where_designs_go_wrong_at_random(spoilt):
    def objectives(x):
        return two_wells(x) + [[spoilt if zlib.crc32(row.tobytes()) % 100 < 35 else 0] for row in x]

    explanations = [method_for(wells(objectives), seed, budget=40).iterate([0, 0]).explanation for seed in range(6)]
    # No rule can be 70% good, and a claim may be false one time in twenty.
    assert sum(bool(explanation.rules) for explanation in explanations) <= 1
    assert sum("failed evaluations" in each.region.lower_stop + each.region.upper_stop for each in explanations) <= 1


def test_the_models_still_make_a_rule_beside_failures_that_have_a_place():
    problem = wells(lambda x: np.where(x[:, :1] > 0.45, np.nan, two_wells(x)))
    answer = method_for(problem, budget=40).iterate([0, 0])
    assert true_good_share(problem, answer) >= answer.explanation.rules[0].precision >= 0.7
