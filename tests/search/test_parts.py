"""Each part of the search alone, on a problem that needs it."""

from itertools import islice

import numpy as np
import pytest

from desdeo_lemoo import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search import schedules
from desdeo_lemoo.search.bayesian.steps import FarSteps, NearSteps
from desdeo_lemoo.search.darwinian import DifferentialEvolution, GeneSweep
from desdeo_lemoo.search.front.corners import CornerSearch
from desdeo_lemoo.search.local.multistart import Multistart
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.rebalancing import Rebalancing
from desdeo_lemoo.search.state import Search
from tests.helpers import two_wells
from tests.search.goals import add, completed, evaluator_for, goal_for

SQUARE = Space.checked([0] * 2, [1] * 2)


def search_from(function, points, budget=1000, **settings):
    goal = goal_for(SQUARE)
    add(goal, function, np.array(points, float))
    search = Search(evaluator_for(goal.archive, budget), goal, Settings(**settings), np.random.default_rng(0))
    search.remember(goal.archive.rows)
    search.select(search.memory)
    return search


def best_after(search, step, function, until=lambda: False):
    for _ in range(search.evaluator.budget):
        if search.evaluator.remaining and not until():
            completed(search.evaluator, step(), function)
    return search.archive.designs[search.best]


def twice(function):
    return lambda x: np.column_stack([function(x)] * 2)


def test_steps_that_expect_nothing_cost_nothing():
    search = search_from(two_wells, [[0.5, 0.5], *np.random.default_rng(0).random((25, 2))])
    near, far = NearSteps(search), FarSteps(search)
    for part in (near, far):
        completed(search.evaluator, part.step(1), two_wells)
    assert search.evaluator.spent == 0 and near.stalled


def test_descents_start_anew_until_they_have_the_deeper_valley_and_polish_it():
    valleys = twice(lambda x: np.minimum(0.1 + ((x - 0.2) ** 2).sum(axis=1), ((x - 0.8) ** 2).sum(axis=1)))
    search = search_from(valleys, [[0.2, 0.2], [0.25, 0.2], [0.2, 0.25]], budget=100)
    assert best_after(search, Multistart(search).step, valleys) == pytest.approx([0.8, 0.8], abs=1e-3)


def test_a_gene_sweep_crosses_ridges():
    ripples = twice(lambda x: ((x - 0.7) ** 2 + 0.1 * np.sin(5 * np.pi * (x - 0.7)) ** 2).sum(axis=1))
    search = search_from(ripples, [[0.1, 0.3]], budget=120)
    assert best_after(search, GeneSweep(search).step, ripples) == pytest.approx([0.7, 0.7], abs=0.01)


def test_differential_evolution_follows_a_slanted_valley_and_restarts_larger():
    slanted = twice(lambda x: 100 * (x[:, 0] - x[:, 1]) ** 2 + (x.sum(axis=1) - 1.2) ** 2)
    search = search_from(slanted, [[0.1, 0.1]], budget=2000)
    evolution = DifferentialEvolution(search)
    best = best_after(search, evolution.step, slanted, lambda: evolution.size > search.settings.population_size)
    assert best == pytest.approx([0.6, 0.6], abs=0.01) and search.evaluator.remaining > 0


def test_rebalancing_leaves_an_edge_where_the_way_along_the_front_is_flat():
    def front(x):
        return np.column_stack([1 - x[:, 0] ** 50, x[:, 0] ** 50]) + x[:, 1:]

    search = search_from(front, np.column_stack([np.linspace(0.1, 0.6, 6), np.zeros(6)]))
    rebalancing = Rebalancing(search)
    best = best_after(search, rebalancing.step, front, lambda: rebalancing.finished)
    assert front(best[None])[0] == pytest.approx([0.5, 0.5], abs=0.1) and search.evaluator.spent <= 11


def share_of_gainer(schedule_for, count=200, **settings):
    """Of two modes that each evaluate one design, only one ever finds a better one."""
    slope = twice(lambda x: 1 - x[:, 0])
    search, turns = search_from(slope, [[0, 0]], **settings), []
    for i, mode in enumerate(islice(schedule_for(search, "idler", "gainer"), count), 1):
        turns.append(mode == "gainer")
        completed(search.evaluator, search.evaluate(np.array([[turns[-1] * i / count, i / count]])), slope)
    return np.mean(turns)


def test_each_schedule_shares_the_generations_by_its_rule():
    assert share_of_gainer(schedules.fixed, darwinian_generations=3, learning_generations=1) == 0.25
    assert share_of_gainer(schedules.threshold, patience=4, improvement=1e-3) == 0.2
    assert share_of_gainer(lambda *modes: schedules.by_gain(*modes, floor=0.2)) == pytest.approx(0.8, abs=0.02)
    assert share_of_gainer(schedules.adaptive, count=100) == 1 > share_of_gainer(schedules.adaptive)


def test_corners_get_more_care_the_farther_the_answer_is_from_its_reference_point():
    goal = goal_for(SQUARE, nadir=0.36)
    add(goal, two_wells, np.array([[0.5, 0.5]]))

    def care(reference):
        corners = CornerSearch(SearchParts(Settings()), np.random.default_rng(0), lambda: None)
        corners.weigh(lambda scale: Goal(goal.archive, scale, Achievement(scale.normalise(reference))), goal.scale, 0)
        return corners.care

    assert care(np.full(2, 0.09)) < 1 < care(np.zeros(2))
