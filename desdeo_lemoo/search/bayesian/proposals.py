"""What the Gaussian processes advise for a goal, from the archive alone: new points, and the best one."""

from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.landscape import MOST_DESIGNS, Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.acquisition import SAME, Acquisition
from desdeo_lemoo.search.bayesian.candidates import all_designs
from desdeo_lemoo.search.bayesian.improvement import ExpectedImprovement, incumbent
from desdeo_lemoo.search.sampling import first_sample_size, space_filling
from desdeo_lemoo.search.surrogate import Surrogate

STARTS = 4
"""The models' minimum is sought from this many of the designs that they like best."""
DRAWN, OVERSHOOT = 300, 0.5
"""Random designs for a minimum that may lie anywhere. They are drawn past the bounds, so that many end up on them."""
SAFETY = 2
"""The design of a noisy problem keeps this many of the models' standard deviations inside each constraint."""


def propose(
    goal: Goal, count: int, rng: np.random.Generator, pending: Floats | None = None, landscape: Landscape | None = None
) -> Floats:
    """`count` allowed points that are neither evaluated nor `pending`; fewer only if the space has no more.

    They fill the space until there are enough results for a model. `landscape` must be the goal's own.
    """
    archive, space = goal.archive, goal.archive.space
    pending = np.empty((0, space.dimension)) if pending is None else pending
    taken, points = np.vstack([archive.points, pending]), pending[:0]
    if space.dimension and archive.succeeded(archive.rows).sum() >= first_sample_size(space):
        points = most_promising(goal, count, rng, pending, landscape or Landscape(goal))
    return np.vstack([points, space_filling(space, count - len(points), np.vstack([taken, points]), rng)])


def most_promising(
    goal: Goal, count: int, rng: np.random.Generator, pending: Floats, landscape: Landscape, apart: float = SAME
) -> Floats:
    """Up to `count` points by expected improvement, `apart` from each other, the archive and the `pending` ones."""
    archive, process = goal.archive, landscape.gaussian_process()
    row, level = incumbent(goal, process, archive.rows)
    improvement = ExpectedImprovement.over(level, goal, process, rng)
    if len(pending):
        improvement = improvement.expecting(pending)
    chance = partial(landscape.chance_to_work, rows=archive.rows, keep=row)
    acquisition = Acquisition(Box.unit(archive.space.dimension), archive.points[row], chance, apart)
    return acquisition.choose(improvement, count, np.vstack([archive.points, pending]), rng)[0]


def predicted_best(
    goal: Goal, rng: np.random.Generator, landscape: Landscape | None = None, anywhere: bool = False
) -> Floats:
    """The allowed point that is best by the posterior means, evaluated or not. No lucky value can win here.

    It is sought from the best designs and, if it may lie `anywhere`, from the best of some random ones too.
    """
    archive, space = goal.archive, goal.archive.space
    landscape = landscape or Landscape(goal)
    process = landscape.gaussian_process()
    surrogate, box = Surrogate(goal, process), Box.unit(space.dimension)
    points = all_designs(space, box)
    if points is None:
        rows = goal.order(archive.rows)[:MOST_DESIGNS]
        pools = [archive.points[rows[archive.succeeded(rows)]]]
        if anywhere:
            pools.append(rng.uniform(-OVERSHOOT, 1 + OVERSHOOT, (DRAWN, space.dimension)).clip(0, 1))
        starts = np.vstack([pool[surrogate.order(pool)[: STARTS // len(pools)]] for pool in map(space.snap, pools)])
        points = np.vstack([starts, *(surrogate.minimise(start, box, rng) for start in starts)])
    points = points[surrogate.order(points)]
    best = points[(landscape.chance_to_work(points, archive.rows, goal.best()) >= 0.5).argmax()]
    margin = SAFETY * process.predict(best[None])[1][0, goal.objective_count :]
    if archive.noisy and (surrogate.predict(best[None])[1][0] < margin).any():
        return surrogate.minimise(best, box, rng, margin)
    return best
