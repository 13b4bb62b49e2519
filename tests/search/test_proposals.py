import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from desdeo_lemoo import Choice, Integer, Levels, Real, Settings, Simulation
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.proposer import Proposer
from desdeo_lemoo.evaluation.trials import Purpose
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts
from tests.helpers import two_wells
from tests.search.goals import add, evaluator_for, goal_for

CUBE = Space.checked([0] * 3, [1] * 3)
GRID = Space(("a", "b", "c"), (Levels([0, 0.1, 0.5, 1]), Integer(0, 1), Choice(["x", "y", "z"])))


def propose(goal, count, rng, pending=()):
    """What a new search gives to so many workers at once."""
    evaluator = evaluator_for(goal.archive, 1000)
    for point in pending:
        evaluator.log.open(goal.archive.space.designs_near(point[None])[0], Purpose.OWN)
    trials = Proposer(evaluator.ledger, run_search(evaluator, goal, SearchParts(Settings()), rng)).propose(count)
    return goal.archive.space.encode(np.reshape([trial.design for trial in trials], (-1, 3)))


def test_rounds_of_proposals_reach_the_best_design():
    goal, rng = goal_for(CUBE), np.random.default_rng(0)
    for _ in range(5):
        add(goal, two_wells, propose(goal, 4, rng))
    assert len(goal.archive) == 20 and goal.archive.designs[goal.best()] == pytest.approx([0.5] * 3, abs=0.03)


@pytest.mark.parametrize("table", [False, True])
def test_a_finite_space_is_proposed_once_and_without_what_is_pending(table):
    every = np.array([(a, b, c) for a in (0, 0.1, 0.5, 1) for b in (0, 1) for c in (0, 1, 2)])
    every = every[::2] if table else every
    space = Space(GRID.names, GRID.variables, table=every if table else None)
    goal, rng = goal_for(space), np.random.default_rng(0)
    pending = propose(goal, 3, rng)
    while len(points := propose(goal, 4, rng, pending)):
        add(goal, two_wells, points)
    assert sorted(np.vstack([goal.archive.designs, space.designs_near(pending)]).tolist()) == every.tolist()


def test_a_large_batch_is_whole_distinct_and_within_the_known_constraints():
    variables = {"a": Real(0, 1), "b": Real(0, 1), "c": Integer(0, 3)}
    space = Simulation(None, variables, minimize=["f1", "f2"], constraints=["a + b + c <= 1.5"]).space
    goal, rng = goal_for(space), np.random.default_rng(0)
    add(goal, two_wells, propose(goal, 8, rng))
    points = propose(goal, 40, rng)
    assert len(points) == 40 and pdist(np.vstack([points, goal.archive.points])).min() > 0
    assert (space.decode(points).sum(axis=1) <= 1.5 + 1e-9).all()


def test_proposals_keep_away_from_designs_that_failed():
    def failing(x):
        return np.where(x[:, :1] > 0.6, np.nan, 1 - x[:, :1] + two_wells(x) / 10)

    goal, rng = goal_for(CUBE), np.random.default_rng(0)
    add(goal, failing, CUBE.sample(150, rng))
    points = propose(goal, 2, rng)
    assert cdist(points, goal.archive.points).min() > 0 and 0.5 < points[0, 0] < 0.8


def test_the_predicted_best_is_not_the_lucky_design():
    goal, rng = goal_for(CUBE, noisy=True), np.random.default_rng(0)
    add(goal, lambda x: two_wells(x) + rng.normal(0, 0.03, (len(x), 2)), CUBE.sample(100, rng))
    lucky = goal.archive.points[goal.best()]
    truth = two_wells(np.array([predicted_best(goal, rng), lucky])).max(axis=1) - 0.09
    assert truth[0] < 0.008 and truth[0] < truth[1]
