from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from desdeo_lemoo import FunctionProblem, InputError, PreferredRanges, PreferredSolutions, Settings
from desdeo_lemoo.core.pareto import hypervolume
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.methods.answers.budget import Budget, ThriftyBudget
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.problems import example
from desdeo_lemoo.search.front.coverage import Rays
from desdeo_lemoo.tables.problem import TableProblem
from tests.helpers import Counter, method_for, wells
from tests.search.goals import evaluator_for


def test_rays_measure_volumes_in_their_true_ratio():
    rng = np.random.default_rng(0)
    front = rng.dirichlet(np.ones(3), 40)
    rays = Rays.through(RegionOfInterest(np.ones((1, 3))), front, rng, 20_000)
    few, many = (rays.volumes(front[:count]).max(axis=0).mean() for count in (3, 40))
    assert few / many == pytest.approx(hypervolume(front[:3]) / hypervolume(front), rel=0.03)


@pytest.mark.slow
def test_the_set_covers_the_true_front_around_the_best_design():
    reference, method = np.array([0.2, 0.5, 0.6]), method_for(example("dtlz2"), budget=500, solutions=30, certify=False)
    answer = method.iterate(reference)
    variables, objectives, archive = method.end()
    assert len(objectives) == 30 and len(archive) <= 500 and objectives[0].tolist() == answer.objectives.tolist()
    assert np.allclose(method.problem.model(variables)[0], objectives)
    evaluated = method.run.archive.objectives
    assert not any(((evaluated <= f).all(axis=1) & (evaluated < f).any(axis=1)).any() for f in objectives)
    assert np.median(np.linalg.norm(objectives, axis=1)) < 1.01

    sphere = np.abs(np.random.default_rng(0).normal(size=(20_000, 3)))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    corner = reference + 0.118433 + 0.2
    assert (objectives <= corner + 0.01).all() and pdist(objectives).min() > 0.02
    assert np.median(cdist(sphere[(sphere <= corner).all(axis=1)], objectives).min(axis=1)) < 0.07


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"batch_size": 4}, {"models": False}])
def test_the_set_keeps_to_the_budget_and_to_preferred_ranges(settings):
    counter = Counter()
    method = method_for(wells(counter, size=2), budget=200, solutions=8, **settings)
    method.iterate(PreferredRanges([[0.02, 0.1], [0.05, 0.3]]))
    found = method.population.objectives
    assert len(counter.designs) <= 200 and len(found) == 8
    assert ((found >= [0.02, 0.05]) & (found <= [0.1, 0.3])).all() and np.ptp(found[:, 0]) > 0.04


@pytest.mark.slow
def test_each_preferred_solution_gets_neighbours():
    method = method_for(wells(size=2), budget=100, solutions=10, certify=False)
    method.iterate(PreferredSolutions([[0.0025, 0.3025], [0.3025, 0.0025]]))
    first = method.population.objectives[:, 0]
    assert (first < 0.08).sum() >= 3 and (first > 0.11).sum() >= 3


def test_a_small_front_is_given_whole_and_the_answer_says_so():
    table = pd.DataFrame({"x": range(5), "a": [0, 1, 2, 3, 3], "b": [3, 2, 1, 0, 3]})
    method = method_for(TableProblem(table, ["x"], minimize=["a", "b"]), solutions=30)
    answer = method.iterate([1, 2])
    assert (
        sorted(method.population.individuals.ravel()) == [0, 1, 2, 3]
        and "Only 4 of the 30" in answer.content["message"]
    )


@pytest.mark.slow
def test_without_a_feasible_design_there_is_no_set():
    impossible = FunctionProblem(
        lambda x: x, [0, 0], [1, 1], constraints=lambda x: -1 - x[:, 0], ideal=[0, 0], nadir=[1, 1]
    )
    answer = method_for(impossible, budget=30, solutions=5).iterate([0, 0])
    assert not answer.feasible and len(answer.solutions) == 1


@pytest.mark.parametrize("count", [0, 1001, True, 2.5])
def test_a_wrong_size_is_refused(count):
    with pytest.raises(InputError, match="solutions"):
        Settings(solutions=count)


@pytest.mark.parametrize("policy", [Budget, ThriftyBudget])
def test_a_set_leaves_the_search_a_share_and_the_region_its_test(policy):
    def budget_of(total, dimension, size):
        return policy(evaluator_for(archives[dimension], total), settings, size)

    archives, settings = {n: Archive(Space.checked([0] * n, [1] * n)) for n in (1, 6, 40)}, Settings()
    for total, dimension, size in product(range(1, 5000, 7), archives, (5, 30, 1000)):
        alone, budget = budget_of(total, dimension, 1), budget_of(total, dimension, size)
        assert budget.solutions + budget.explanation < total and budget.region >= min(alone.region, 100)
        assert alone.solutions == 0
    assert budget_of(2000, 6, 30).solutions > 1000
