import numpy as np
import pytest

from desdeo_lemoo import FunctionProblem, InputError, LEMOOMethod, Settings
from desdeo_lemoo.problems import example
from tests.helpers import Counter, method_for, on_most_seeds, true_good_share, wells


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("side-impact", (27, 3.7, 11.2)),
        ("welded-beam", (4, 0.003)),
        ("clutch-brake", (0.6, 8, 5, 85, 700)),
        ("river-pollution", (6, 3.2, 7, 2, 0.2)),
        ("failing", (0.2, 0.4)),
        ("surcharges", (0.2, 0.4)),
    ],
)
def test_certified_regions_are_true(name, reference):
    problem = example(name)
    answer = method_for(problem, budget=700).iterate(reference)
    region = answer.explanation.region
    assert region.certified and region.contains(answer.variables) and answer.evaluations <= 700
    assert region.share_good >= region.lower_bound >= 0.95
    assert true_good_share(problem, answer) >= 0.95
    assert (region.upper > region.lower).sum() >= 2


@pytest.mark.slow
@on_most_seeds
def test_the_region_is_nearly_the_widest_and_says_what_stops_it(seed):
    # Good designs are exactly: |a - 0.5| <= 0.1, b in [0.3, 0.35], count = 2, and any c.
    problem = FunctionProblem(
        lambda x: np.column_stack([(x[:, 0] - 0.5) ** 2 + (x[:, 4] - 2) ** 2, x[:, 1]]),
        [0, 0, 0, 7, 0], [1, 1, 1, 7, 5],
        constraints=lambda x: x[:, 1] - 0.3, integer=[False] * 4 + [True], ideal=[0, 0.3], nadir=[1, 1],
        objective_names=["error", "cost"], constraint_names=["strength"],
    )  # fmt: skip
    region = (
        method_for(problem, seed, budget=600, tolerance={"error": 0.01, "cost": 0.05})
        .iterate([0, 0.3])
        .explanation.region
    )
    assert region.certified
    assert region.lower == pytest.approx([0.4, 0.3, 0, 7, 2], abs=0.012)
    assert region.upper == pytest.approx([0.6, 0.35, 1, 7, 2], abs=0.012)
    assert region.status == ("loose", "tight", "free", "fixed", "tight")
    assert region.lower_stop == ("error", "strength", "its bound", "its bound", "error")
    assert region.upper_stop[:3] == ("error", "cost", "its bound")
    assert region.objective_upper[1] == pytest.approx(0.35, abs=0.01)


@pytest.mark.parametrize(("beyond", "cause"), [(0.2, "cost"), (np.nan, "failed evaluations")])
@pytest.mark.slow
@on_most_seeds
def test_a_region_reaches_a_barrier_and_names_it(beyond, cause, seed):
    # Good designs are exactly: a within 0.02 of the solution's, b in [0.3, 0.6], and c up to 0.8.
    def objectives(x):
        barred = (np.abs(x[:, 1] - 0.45) > 0.15) | (x[:, 2] > 0.8)
        return np.column_stack([x[:, 0], 1 - x[:, 0] + np.where(barred, beyond, 0)])

    problem = FunctionProblem(
        objectives, [0] * 3, [1] * 3, ideal=[0, 0], nadir=[1, 1], objective_names=["mass", "cost"]
    )
    region = method_for(problem, seed, budget=600).iterate([0.5, 0.5]).explanation.region
    assert region.certified
    assert (region.lower + region.upper) / 2 == pytest.approx([0.5, 0.45, 0.4], abs=0.015)
    assert region.upper - region.lower == pytest.approx([0.04, 0.3, 0.8], rel=0.1)
    assert region.lower_stop == ("cost", cause, "its bound") and region.upper_stop == ("mass", cause, cause)


def bowl_with(extra, size, centre=0.6, **options):
    """Two objectives that trade along the first variable, and a bowl in the others."""

    def objectives(x):
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) + ((x[:, 1:] - centre) ** 2).sum(axis=1)[:, None] + extra(x)

    return FunctionProblem(objectives, [0] * size, [1] * size, ideal=[0, 0], nadir=[1, 1], **options)


def region_of(problem, seed, budget=400):
    return LEMOOMethod(problem, settings=Settings(budget=budget), seed=seed).iterate([0.3, 0.3]).explanation.region


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_where_barriers_meet_each_side_names_its_own(seed):
    problem = bowl_with(lambda x: np.where(x[:, 2:3] > 0.5, np.nan, 0.3 * (x[:, [1, 3]] > 0.5)), 4)
    region = region_of(problem, seed, budget=600)  # the search must first reach that corner
    assert region.upper_stop[1:] == ("f1", "failed evaluations", "f2")


@pytest.mark.slow
@on_most_seeds
def test_a_barrier_behind_a_constraint_is_not_blamed(seed):
    problem = bowl_with(lambda x: np.where(x[:, 1:2] > 0.64, np.nan, 0), 3, constraints=lambda x: 0.62 - x[:, 1])
    assert region_of(problem, seed).upper_stop[1] == "constraint 1"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_region_beside_a_jump_does_not_collapse(seed):
    region = region_of(bowl_with(lambda x: [0, 0.4] * (x > 0.4), 1), seed, budget=250)
    assert region.certified and (region.lower[0], region.upper[0]) == pytest.approx((0.38, 0.4), abs=0.004)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_region_keeps_out_of_a_band_of_failures(seed):
    problem = bowl_with(lambda x: np.where(np.abs(x[:, 1:2] - 0.625) < 0.225, np.nan, 0), 5, [0.9, 0.6, 0.6, 0.6])
    assert 0.848 < region_of(problem, seed).lower[1] < 0.87


def test_the_samples_are_fresh_evaluations_inside_the_region():
    counter = Counter()
    region = method_for(wells(counter), budget=200).iterate([0, 0]).explanation.region
    samples = set(counter.designs[-region.samples :]) - set(counter.designs[: -region.samples])
    assert region.certified and len(samples) == region.samples and region.contains(list(samples)).all()


def test_a_tiny_budget_goes_to_the_search_and_says_so():
    """One evaluation may go to a repeat that looks for noise."""
    answer = method_for(wells(), budget=40).iterate([0, 0])
    assert answer.explanation.region.lower_bound is None and answer.answer.history[-1].evaluations >= 39
    assert "not certified: the budget went to the search" in " ".join(str(answer).split())


@pytest.mark.parametrize(("budget", "least"), [(50, 0.8), (100, 0.85), (150, 0.9)])
def test_a_small_budget_gets_a_weaker_tested_claim(budget, least):
    answer = method_for(wells(), budget=budget).iterate([0, 0])
    region = answer.explanation.region
    assert not region.certified and answer.evaluations <= budget
    assert true_good_share(wells(), answer) >= region.lower_bound >= least


@on_most_seeds
def test_a_variable_that_is_blocked_both_ways_is_pinned(seed):
    def objectives(x):
        return np.column_stack([x[:, 0], 1 - x[:, 0]]) + (x[:, 2:] - 0.3) ** 2

    def at_zero(x):
        return (x[:, 0] - 0.5) ** 2 * (x[:, 0] > 0.9) - x[:, 1] / 10

    problem = FunctionProblem(objectives, [0] * 3, [1] * 3, constraints=at_zero, ideal=[0, 0], nadir=[1, 1])
    answer = method_for(problem, seed, budget=100).iterate([0.2, 0.4])
    region = answer.explanation.region
    assert region.upper[1] == 0 and true_good_share(problem, answer) >= region.lower_bound >= 0.85


def test_certify_buys_a_certificate_for_the_same_design_and_is_saved(tmp_path):
    counter = Counter()
    method = method_for(wells(counter), budget=100, checkpoint=tmp_path / "run.lemoo")
    before, spent = method.iterate([0, 0]), len(counter.designs)
    after = method.certify(80)
    assert after.explanation.region.certified and after.explanation.rules[0].precision == 0.95
    assert (after.variables == before.variables).all() and true_good_share(wells(), after) >= 0.95
    assert 59 <= after.evaluations - before.evaluations == len(counter.designs) - spent <= 80
    (loaded,) = LEMOOMethod.load(tmp_path / "run.lemoo", wells(counter)).answers
    assert str(loaded.explanation) == str(after.explanation)


def test_certify_says_when_its_samples_beat_the_design():
    method = method_for(wells(lambda x: x[:, [0, 0]] / 3), budget=3)
    assert "later evaluation" not in str(method.iterate([0, 0]))
    assert "A later evaluation found a design that is better" in str(method.certify(60))


def test_certify_never_trades_a_certificate_for_a_weaker_claim():
    method = method_for(wells(), budget=200)
    before = method.iterate([0, 0]).explanation.region
    after = method.certify(20).explanation.region
    assert before.certified and after.certified and (after.lower == before.lower).all()


@pytest.mark.parametrize("evaluations", [0, 3, 2.5, "many", True])
def test_certify_refuses_what_cannot_buy_a_test(evaluations, crash_run):
    with pytest.raises(InputError, match="certify"):
        crash_run.certify(evaluations)


def test_a_small_integer_region_is_checked_whole():
    def objectives(x):  # good designs are exactly: a = 4, and b and c from 3 to 7
        return np.column_stack([x[:, 0], 8 - x[:, 0]]) + (np.abs(x[:, 1:] - 5) ** 4).max(axis=1, keepdims=True) / 200

    problem = FunctionProblem(objectives, [0] * 3, [9] * 3, integer=[True] * 3, ideal=[0, 0], nadir=[8, 8])
    explanation = method_for(problem, budget=200).iterate([4, 4]).explanation
    region = explanation.region
    assert (region.lower.tolist(), region.upper.tolist()) == ([4, 3, 3], [4, 7, 7])
    assert (region.certified, region.samples, region.lower_bound) == (True, 25, 1)
    assert "100% of its 25 designs, each evaluated" in str(explanation.rules[0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_no_evaluated_design_beats_an_answer_whose_search_had_not_converged(seed):
    method = method_for(wells(size=12), budget=60, seed=seed, models=False)
    answer = method.iterate([0, 0])
    assert method.archive[["f1", "f2"]].max(axis=1).min() == answer.objectives.max()
    assert answer.explanation.region.contains(answer.variables)


def test_of_designs_with_the_same_fitness_the_answer_is_not_dominated():
    problem = FunctionProblem(
        lambda x: np.column_stack([x[:, 0] > 0.5, x[:, 1]]), [0, 0], [1, 1], ideal=[0, 0], nadir=[1, 1]
    )
    method = method_for(problem, fitness=lambda objectives, reference: objectives[:, 0])
    assert method.iterate([0, 0]).objectives[1] == method.archive.query("f1 == 0").f2.min()


def test_a_problem_with_hidden_pitfalls_is_not_certified():
    def pitted(x):  # a fifth of all designs are poor, at a scale that no box can avoid
        return np.ones((len(x), 2)) * ((1e13 * x.sum(axis=1, keepdims=True)) % 1 < 0.2)

    problem = wells(pitted)
    answer = method_for(problem, budget=400).iterate([0, 0])
    assert not answer.explanation.region.certified or true_good_share(problem, answer) >= 0.95
