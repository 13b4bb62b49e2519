"""An unknown ideal and nadir: what their estimate costs, and whether it is right."""

import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, InputError, LEMOOMethod, RankingMethod, Settings
from desdeo_lemoo.problems import example
from tests.helpers import Counter, method_for, two_wells, wells


def without_ranges(name):
    return example(name).changed(ideal=None, nadir=None)


def unscaled(function=two_wells):
    return wells(function, ideal=None, nadir=None)


@pytest.mark.parametrize("starts", [False, True])
def test_the_estimate_comes_out_of_the_first_answers_budget(starts):
    counter = Counter()
    method = method_for(unscaled(counter), budget=60)
    if starts:
        assert method.start().content["estimation_cost"] == len(counter.designs) <= 24
    answer = method.iterate([0, 0])
    assert len(counter.designs) == answer.evaluations <= 60 and 0 < method.scale.estimation_cost < 40
    assert [*method.scale.ideal, *method.scale.nadir] == pytest.approx([0, 0, 0.36, 0.36], abs=0.02)
    assert 0 < answer.answer.found_at <= 60
    assert counter.designs[answer.answer.found_at - 1] == tuple(answer.variables)


@pytest.mark.slow
def test_the_total_budget_caps_every_kind_of_step():
    counter = Counter()
    ranker = RankingMethod(unscaled(counter), settings=Settings(budget=30, total_budget=70), seed=0)
    ranker.start()
    assert len(counter.designs) <= 30
    ranker.iterate([1, 0])
    method = LEMOOMethod.continuing(ranker)
    method.counterfactual("f1", 0.001)
    method.explore_front()
    answer = method.iterate([0, 0])
    assert len(counter.designs) == method.spent == 70 and answer.feasible
    with pytest.raises(InputError, match="total budget"):
        method.evaluate([0.123] * 3)


@pytest.mark.parametrize("step", [LEMOOMethod.start, lambda method: method.iterate([0, 0])])
def test_the_estimate_can_be_stopped(step):
    method = method_for(unscaled(), budget=1000)
    method.progress = lambda progress: progress.evaluations >= 8
    assert np.isfinite(step(method).content["nadir"]).all() and method.spent <= 10


@pytest.mark.slow
@pytest.mark.parametrize(("name", "reference"), [("dtlz4-n5", [0.5] * 3), ("dtlz2-m5-n7", [0.3] * 5)])
def test_ranges_that_a_payoff_table_misses_are_found(name, reference):
    method = method_for(without_ranges(name), budget=300, certify=False)
    answer = method.iterate(reference)
    assert method.scale.range == pytest.approx(np.ones(len(reference)), abs=0.35)
    assert answer.objectives == pytest.approx(np.full(len(reference), len(reference) ** -0.5), abs=0.12)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_corners_that_the_first_searches_miss_are_found_by_the_models(seed):
    method = method_for(without_ranges("crash"), seed, budget=100)
    method.iterate([1665, 7, 0.06])
    # The ends of the true front, from the payoff table that the XLEMOO paper's Table 1 converges to.
    assert method.scale.range == pytest.approx([1695.2 - 1661.707, 10.7454 - 6.1428, 0.264 - 0.0394], rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_an_objective_that_is_tiny_nearly_everywhere_gets_a_range_of_its_true_size(seed):
    method = method_for(without_ranges("dtlz4"), seed, budget=100)
    method.start()
    assert method.scale.range.min() > 0.5 and method.scale.range.max() < 4


def test_an_estimate_is_corrected_by_later_evidence_and_says_so():
    def with_a_pit(x):
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) - [1, 0] * (np.abs(x[:, :1] - 0.3) < 1e-6)

    method = method_for(FunctionProblem(with_a_pit, [0], [1]), budget=20)
    assert "changed" not in str(method.iterate([0, 0]))
    method.evaluate([0.3])
    answer = method.iterate([0, 0])
    assert answer.content["ideal"] == pytest.approx([-0.7, 0]) and "f1 was 0 to 1" in answer.content["message"]


@pytest.mark.parametrize("seed", range(3))
def test_no_answer_beats_its_own_ideal(seed):
    answer = method_for(without_ranges("crash"), seed, budget=45).iterate([1600, 0, 0]).answer
    assert (answer.objectives >= answer.scale.ideal).all()


def test_what_the_user_states_is_never_changed():
    method = LEMOOMethod(unscaled(), ideal=[0.1, np.inf], settings=Settings(budget=30), seed=0)
    method.iterate([0, 0])
    assert method.scale.ideal == pytest.approx([0.1, 0], abs=0.01) and method.scale.ideal[0] == 0.1


def test_ones_own_design_prints_before_the_ranges_are_known():
    assert "0.09" in str(method_for(unscaled()).evaluate([0.5] * 3))


def test_a_reference_point_of_the_wrong_length_does_not_block_the_run():
    method = method_for(unscaled(), budget=20)
    with pytest.raises(InputError, match="2"):
        method.iterate([1, 2, 3])
    assert not method.interrupted and len(method.start().content["ideal"]) == 2


def test_a_single_objective_keeps_a_range_of_its_own_size():
    method = method_for(FunctionProblem(lambda x: ((x - 0.3) ** 2).sum(axis=1), [0, 0], [1, 1]), budget=60)
    method.iterate([0])
    assert 0.03 < method.scale.range[0] < 1


def ranges_after(function, designs):
    designs = np.array(designs, float)
    method = method_for(FunctionProblem(function, designs.min(axis=0), designs.max(axis=0)), budget=1)
    method.add_evaluations(designs, function(designs))
    return method.iterate([0, 0]).answer.scale


def test_the_nadir_follows_a_corner_although_the_other_objective_spans_decades():
    scale = ranges_after(lambda x: np.column_stack([x, x**-4]), np.linspace(1, 20, 39)[:, None])
    assert scale.nadir == pytest.approx([20, 1], rel=0.1)


def test_a_design_that_wins_by_a_hair_is_no_corner():
    def objectives(x):
        return np.column_stack([x[:, 0] + 1e-6 * (1 - x[:, 1]), 1 - x[:, 0] + 5 * x[:, 1]])

    designs = [[a, b] for a in np.linspace(0, 1, 6) for b in (0, 0.5, 1)]
    assert ranges_after(objectives, designs).nadir == pytest.approx([1, 1], abs=0.01)
