"""Whether more evaluations are likely to help."""

import numpy as np

from desdeo_lemoo.search.state import CLEAR_GAIN, Search

MUCH = 0.02
"""A gain worth more evaluations, as a share of the fitness's range."""
SAMPLES, NEAR_RADII = 2000, np.geomspace(0.01, 0.15, 1000)
"""Points from the whole space, and the standard deviation of each of those around the design."""
# The rest are tuned.
MOST_AXES_SAMPLED = 15
"""With more, a better valley is too small a share of the space for those points to show it."""
OBJECTIVE_DEVIATIONS, CONSTRAINT_DEVIATIONS = 15, 1
"""A Gaussian process that has missed a well is off by dozens of deviations there. Only a near-exact one is sure."""
MOST_IN_DOUBT = 0.035
"""Of the points that may be feasible. A share of all points would say nothing where few are."""
LEAST_PATIENCES = 3
"""Fewer evaluations without gain show nothing."""


def may_improve(search: Search) -> bool:
    """True while nothing is feasible, the designs are few, or the latter half of the search still gained."""
    rows, least = search.archive.rows, LEAST_PATIENCES * search.patience
    if len(rows) < least or not search.is_feasible(search.best):
        return True
    recent = min(max(search.evaluator.spent // 2, least), len(rows) // 2)
    return search.goal.gain(int(search.goal.order(rows[:-recent])[0]), search.best) > CLEAR_GAIN


def is_best_overall(search: Search, row: int, rng: np.random.Generator) -> bool:
    """Whether hardly any design, near or far, would be much better even if the models were far off in its favour."""
    goal, space, count = search.goal, search.space, search.goal.objective_count
    if goal.fitness.depends_on_set or not search.is_feasible(row) or space.dimension > MOST_AXES_SAMPLED:
        return False
    if (process := search.landscape.affordable_process(row)) is None:
        return False
    steps = NEAR_RADII[:, None] * rng.normal(size=(len(NEAR_RADII), space.dimension))
    points = np.vstack([rng.random((SAMPLES, space.dimension)), (search.archive.points[row] + steps).clip(0, 1)])
    points = space.encode(space.decode(space.onto_faces(points)))
    points = points[space.allows(points)] if space.listed is None else rng.permutation(space.listed)[:SAMPLES]
    mean, deviation = process.posterior(points)
    # Every output is warped so that lower is better.
    favour = np.where(np.arange(mean.shape[1]) < count, OBJECTIVE_DEVIATIONS, CONSTRAINT_DEVIATIONS)
    hoped = process.warp.inverse(mean - favour * deviation)[0]
    is_better = goal.fitness(hoped[:, :count]) < goal.scores(np.array([row]))[1] - MUCH * goal.unit
    is_feasible = (hoped[:, count:] >= 0).all(axis=1)
    return bool(is_better[is_feasible].sum() < MOST_IN_DOUBT * is_feasible.sum())
