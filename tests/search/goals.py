"""Goals over small archives, for tests of the search's parts."""

import numpy as np

from desdeo_lemoo import Settings
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts


def goal_for(space, noisy=None, nadir=1.0):
    scale = Scale(("f1", "f2"), np.zeros(2, dtype=bool), np.zeros(2), np.full(2, nadir))
    return Goal(Archive(space, 2, 0, noisy), scale, Achievement(np.zeros(2)))


def evaluations(function, designs):
    return [
        Evaluation(x, y, np.empty(0)) if np.isfinite(y).all() else Evaluation(x, failure="no result")
        for x, y in zip(designs, function(designs), strict=True)
    ]


def add(goal, function, points):
    goal.archive.add(evaluations(function, goal.archive.space.designs_near(points)))


def searched(goal, function, budget, seed=0, **settings):
    parts = SearchParts(Settings(**settings))
    steps, results = run_search(Evaluator(goal.archive, budget), goal, parts, np.random.default_rng(seed)), None
    while True:
        try:
            results = evaluations(function, steps.send(results).designs)
        except StopIteration as end:
            return end.value
