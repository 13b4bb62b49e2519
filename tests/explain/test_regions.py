import numpy as np
import pytest
from scipy.stats import binom

from desdeo_lemoo import Box, FunctionProblem, LEMOOMethod, Settings
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.result import evaluations_from
from desdeo_lemoo.explain.regions.certify import RegionFinder, SampleTest, fewest_samples
from desdeo_lemoo.preferences.fitness import WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.problems import example
from tests.helpers import Counter, method_for, true_good_share, wells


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


def test_the_region_is_nearly_the_widest_and_says_what_stops_it():
    # Good designs are exactly: |a - 0.5| <= 0.1, b in [0.3, 0.35], count = 2, and any c.
    problem = FunctionProblem(
        lambda x: np.column_stack([(x[:, 0] - 0.5) ** 2 + (x[:, 4] - 2) ** 2, x[:, 1]]),
        [0, 0, 0, 7, 0], [1, 1, 1, 7, 5],
        constraints=lambda x: x[:, 1] - 0.3, integer=[False] * 4 + [True], ideal=[0, 0.3], nadir=[1, 1],
        objective_names=["error", "cost"], constraint_names=["strength"],
    )  # fmt: skip
    region = (
        method_for(problem, budget=600, tolerance={"error": 0.01, "cost": 0.05}).iterate([0, 0.3]).explanation.region
    )
    assert region.certified
    assert region.lower == pytest.approx([0.4, 0.3, 0, 7, 2], abs=0.012)
    assert region.upper == pytest.approx([0.6, 0.35, 1, 7, 2], abs=0.012)
    assert region.status == ("loose", "tight", "free", "fixed", "tight")
    assert region.lower_stop == ("error", "strength", "its bound", "its bound", "error")
    assert region.upper_stop[:3] == ("error", "cost", "its bound")
    assert region.objective_upper[1] == pytest.approx(0.35, abs=0.01)


@pytest.mark.parametrize(("beyond", "cause"), [(0.2, "cost"), (np.nan, "failed evaluations")])
def test_a_region_reaches_a_barrier_and_names_it(beyond, cause):
    # Good designs are exactly: a within 0.02 of the solution's, b in [0.3, 0.6], and c up to 0.8.
    def objectives(x):
        barred = (np.abs(x[:, 1] - 0.45) > 0.15) | (x[:, 2] > 0.8)
        return np.column_stack([x[:, 0], 1 - x[:, 0] + np.where(barred, beyond, 0)])

    problem = FunctionProblem(
        objectives, [0] * 3, [1] * 3, ideal=[0, 0], nadir=[1, 1], objective_names=["mass", "cost"]
    )
    region = method_for(problem, budget=600).iterate([0.5, 0.5]).explanation.region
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
def test_where_barriers_meet_each_side_names_its_own(seed):
    problem = bowl_with(lambda x: np.where(x[:, 2:3] > 0.5, np.nan, 0.3 * (x[:, [1, 3]] > 0.5)), 4)
    assert region_of(problem, seed).upper_stop[1:] == ("f1", "failed evaluations", "f2")


def test_a_barrier_behind_a_constraint_is_not_blamed():
    problem = bowl_with(lambda x: np.where(x[:, 1:2] > 0.64, np.nan, 0), 3, constraints=lambda x: 0.62 - x[:, 1])
    assert region_of(problem, 0).upper_stop[1] == "constraint 1"


@pytest.mark.parametrize("seed", range(3))
def test_a_region_beside_a_jump_does_not_collapse(seed):
    region = region_of(bowl_with(lambda x: [0, 0.4] * (x > 0.4), 1), seed, budget=250)
    assert region.certified and (region.lower[0], region.upper[0]) == pytest.approx((0.38, 0.4), abs=0.004)


@pytest.mark.parametrize("seed", range(3))
def test_a_region_keeps_out_of_a_band_of_failures(seed):
    problem = bowl_with(lambda x: np.where(np.abs(x[:, 1:2] - 0.625) < 0.225, np.nan, 0), 5, [0.9, 0.6, 0.6, 0.6])
    assert 0.848 < region_of(problem, seed).lower[1] < 0.87


def test_the_samples_are_fresh_evaluations_inside_the_region():
    counter = Counter()
    region = method_for(wells(counter), budget=200).iterate([0, 0]).explanation.region
    assert region.certified and len(set(counter.designs)) == len(counter.designs)
    assert region.contains(counter.designs[-region.samples :]).all()


def test_a_small_budget_goes_to_the_search_and_says_so():
    answer = method_for(wells(), budget=50).iterate([0, 0])
    assert not answer.explanation.region.certified and answer.answer.history[-1].evaluations == 50
    assert "not certified: the budget went to the search" in str(answer)


def test_the_test_is_clopper_pearson():
    assert fewest_samples(0.05) == 59
    assert [SampleTest(n, 0.05).misses_allowed for n in (58, 59, 92, 93, 124)] == [-1, 0, 0, 1, 2]
    assert binom.sf(195, 200, SampleTest(200, 0.05).lower_bound(196, 200)) == pytest.approx(0.05)


def test_false_certificates_stay_within_five_per_cent_across_retries(monkeypatch):
    """Every box is just under 95% good, the worst case. The share is exact, so the models are left out."""
    monkeypatch.setattr(RegionFinder, "_reshape", lambda self, *_, **__: vars(self).setdefault("unit", Box.unit(1)))
    monkeypatch.setattr(RegionFinder, "_learn_from", lambda *_: None)
    monkeypatch.setattr(RegionFinder, "_stops", lambda *_: [[""], [""]])
    problem = FunctionProblem(abs, [0], [1], ideal=[0], nadir=[1])

    def certified(seed, good_share):
        archive = Archive(problem.space)
        archive.add(evaluations_from(np.zeros((1, 1)), [0]))
        goal = Goal(archive, Scale.declared(problem), WeightedSum(np.ones(1)))
        finder = RegionFinder(goal, 0, np.array([good_share]), (), np.random.default_rng(seed))
        finder.box = Box.unit(1)
        work, results = finder.certify(Evaluator(archive, 500), 200, lambda: None), None
        try:
            while True:
                designs = work.send(results).designs
                results = evaluations_from(designs, designs)
        except StopIteration as done:
            return done.value.certified

    assert np.mean([certified(seed, 0.9499) for seed in range(600)]) <= 0.05
    assert np.mean([certified(seed, 0.995) for seed in range(40)]) >= 0.9


def test_a_problem_with_hidden_pitfalls_is_not_certified():
    def pitted(x):  # a fifth of all designs are poor, at a scale that no box can avoid
        return np.ones((len(x), 2)) * ((1e13 * x.sum(axis=1, keepdims=True)) % 1 < 0.2)

    problem = wells(pitted)
    answer = method_for(problem, budget=400).iterate([0, 0])
    assert not answer.explanation.region.certified or true_good_share(problem, answer) >= 0.95
