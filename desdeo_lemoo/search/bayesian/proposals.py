"""The point that the Gaussian processes expect to be best for a goal."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.landscape import MOST_DESIGNS, Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.candidates import all_designs
from desdeo_lemoo.search.surrogate import Surrogate

STARTS = 4
"""The models' minimum is sought from this many of the designs that they like best."""
DRAWN, OVERSHOOT = 300, 0.5
"""Random designs for a minimum that may lie anywhere. They are drawn past the bounds, so that many end up on them."""


def predicted_best(
    goal: Goal,
    rng: np.random.Generator,
    landscape: Landscape | None = None,
    anywhere: bool = False,
    safety: float = 0.0,
) -> Floats:
    """The allowed point that is best by the posterior means, evaluated or not. No lucky value can win here.

    It is sought from the best designs and, if it may lie `anywhere`, from the best of some random ones too. It keeps
    `safety` standard deviations inside each constraint.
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
    margin = safety * process.predict(best[None])[1][0, goal.objective_count :]
    if safety and (surrogate.predict(best[None])[1][0] < margin).any():
        return surrogate.minimise(best, box, rng, margin)
    return best
