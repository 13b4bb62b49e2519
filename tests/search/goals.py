"""Goals over small archives, for tests of the search's parts."""

import numpy as np

from desdeo_lemoo import Settings
from desdeo_lemoo.core.result import Evaluation
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluator
from desdeo_lemoo.evaluation.ledger import Ledger
from desdeo_lemoo.evaluation.proposer import Proposer
from desdeo_lemoo.evaluation.trials import Log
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


def completed(evaluator, work, function):
    """What the work gives, with one worker."""
    proposer = Proposer(evaluator.ledger, work)
    while trials := proposer.propose(1):
        evaluator.log.record(trials[0].number, evaluations(function, trials[0].design[None])[0])
    return proposer.result


def evaluator_for(archive, budget):
    """The archive's rows become a log's first trials."""
    log = Log(archive)
    log.rows, log.last_number = {number: row for row, number in enumerate(archive.numbers)}, len(archive)
    log.next_step()
    return Evaluator(Ledger(log, budget))


def searched(goal, function, budget, seed=0, **settings):
    evaluator, parts = evaluator_for(goal.archive, budget), SearchParts(Settings(**settings))
    return completed(evaluator, run_search(evaluator, goal, parts, np.random.default_rng(seed)), function)
