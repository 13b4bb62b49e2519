"""How well an optimiser's designs cover the front near the best one. Every optimiser is judged by the same rule."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.pareto import greedy_contributions, hypervolume, nondominated
from desdeo_lemoo.study.trial import Trial

NEAR = 0.2
"""The set indicator counts the volume dominated up to this far behind the best design, in every objective."""
NEAR_SLACK = 0.01
"""A run keeps designs this much further behind its own best, which rounding may leave short of the known one."""
SET_SIZE = 30
"""The peers' population."""


def front_near_best(trial: Trial) -> Floats:
    """The non-dominated objectives near the trial's best design, less its reference point."""
    objectives = trial.feasible[1]
    values = trial.achievement(objectives)
    near = objectives[values <= values.min(initial=np.inf) + NEAR + NEAR_SLACK] - trial.reference
    near = np.unique(near.round(5), axis=0)
    return near[nondominated(near)]


def volume_near(front: Floats, best: float) -> float:
    """1 is the volume that the best design dominates alone."""
    return hypervolume((front - best) / NEAR) if front.size else 0.0


def best_set(front: Floats, best: float) -> Floats:
    """Up to `SET_SIZE` designs of such a front, each the one that adds most volume to those before."""
    if front.size == 0 or len(front := front[(front < best + NEAR).all(axis=1)]) == 0:
        return front
    return front[greedy_contributions((front - best) / NEAR + 0.1, SET_SIZE) > 0]  # it counts up to 1.1
