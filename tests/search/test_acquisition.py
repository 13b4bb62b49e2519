import numpy as np
import pytest
from scipy.spatial.distance import pdist

from desdeo_lemoo import Choice, Integer, Levels, Real, Simulation
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.landscape import MOST_DESIGNS, Landscape
from desdeo_lemoo.search.bayesian.candidates import all_designs, box_around, mutants
from desdeo_lemoo.search.bayesian.improvement import ExpectedImprovement
from desdeo_lemoo.search.sampling import space_filling
from desdeo_lemoo.search.surrogate import Surrogate
from tests.helpers import two_wells
from tests.search.goals import add, goal_for

CUBE = Space.checked([0] * 3, [1] * 3)
GRID = Space(("a", "b", "c"), (Levels([0, 0.1, 0.5, 1]), Integer(0, 9), Choice(list("pqrst"))))


def modelled(space, function, count, **options):
    goal, rng = goal_for(space, **options), np.random.default_rng(0)
    add(goal, function, space.sample(count, rng))
    return goal, rng


def test_the_expected_improvement_is_that_of_many_plain_draws():
    goal, rng = modelled(CUBE, lambda x: np.sin(4 * x[:, :2] + 3 * x[:, 2:]), 8)
    process, points = Landscape(goal).gaussian_process(), CUBE.sample(30, rng)
    mean, deviation = process.posterior(points)
    draws = process.warp.inverse(mean + deviation * rng.normal(size=(20_000, *mean.shape)))[0]
    exact = np.maximum(-0.3 - draws.max(axis=2), 0).mean(axis=0)
    estimates = [np.exp(ExpectedImprovement.over(-0.3, goal, process, rng).log(points)) for _ in range(200)]
    assert exact.max() > 0.05 and np.mean(estimates, axis=0) == pytest.approx(exact, rel=0.1, abs=1e-3)


def test_a_large_archive_is_modelled_by_a_bounded_sample_in_its_own_units():
    goal, rng = modelled(CUBE, lambda x: 50 * two_wells(x), 3000, nadir=18.0)
    posterior, points = Landscape(goal).posterior(), CUBE.sample(50, rng)
    assert len(posterior.known) == MOST_DESIGNS
    assert posterior(points) == pytest.approx(50 * two_wells(points), abs=0.01)


def test_another_scale_keeps_the_hyperparameters():
    goal, _ = modelled(CUBE, lambda x: np.exp(two_wells(x)), 20)
    landscape = Landscape(goal)
    first = landscape.gaussian_process()
    rescaled = type(goal)(goal.archive, goal_for(CUBE, nadir=4.0).scale, goal.fitness)
    second = Landscape(rescaled, landscape).gaussian_process()
    assert second.hyperparameters is first.hyperparameters
    assert 4 * second(np.eye(3)) == pytest.approx(first(np.eye(3)), rel=1e-4)


@pytest.mark.parametrize("local", [False, True])
def test_the_models_minimum_lies_exactly_on_a_known_constraint_and_takes_the_best_choice(local):
    variables = {"a": Real(0, 1), "b": Real(0, 1), "n": Integer(0, 3), "kind": Choice(list("pqr"))}
    space = Simulation(None, variables, minimize=["f1", "f2"], constraints=["a * a + b * b + n <= 2.5"]).space

    def cost(x):
        return np.tile(np.array([1, 0.7, 2])[x[:, 3].astype(int)] - x[:, :3] @ [0.3, 0.3, 1], (2, 1)).T

    goal, rng = modelled(space, cost, 30)
    landscape, start = Landscape(goal), space.encode(np.array([0.1, 0.2, 0, 2]))
    model = landscape.fit(goal.archive.rows, start, 0.01) if local else landscape.gaussian_process()
    best = space.decode(Surrogate(goal, model).minimise(start, Box.unit(4), rng))
    assert best == pytest.approx([0.5, 0.5, 2, 1], abs=2e-3) and best[:2] @ best[:2] == pytest.approx(0.5, abs=1e-5)


def test_a_small_box_holds_the_next_values_and_every_choice():
    box = box_around(GRID, GRID.encode(np.array([0, 4, 0.0])), 1e-6)
    expected = [[a, b, c] for a in (0, 0.1) for b in (3, 4, 5) for c in range(5)]
    assert sorted(GRID.decode(all_designs(GRID, box)).tolist()) == expected
    assert all_designs(CUBE, Box.unit(3)) is None


def test_a_mutants_choice_is_as_likely_to_be_any_other():
    parent = GRID.encode(np.array([[0, 4, 0.0]]))
    points = mutants(GRID, parent, 4000, (0.01, 0.1), Box.unit(3), np.random.default_rng(0))
    assert np.bincount(GRID.decode(points)[:, 2].astype(int))[1:] == pytest.approx(400, rel=0.2)


def test_a_first_sample_tries_every_choice_and_repeats_nothing():
    rng = np.random.default_rng(0)
    first = space_filling(GRID, 5, np.empty((0, 3)), rng)
    rest = space_filling(GRID, 500, first, rng)
    assert sorted(GRID.decode(first)[:, 2]) == [0, 1, 2, 3, 4]
    assert len(rest) == 195 and pdist(np.vstack([first, rest])).min() > 0.05
