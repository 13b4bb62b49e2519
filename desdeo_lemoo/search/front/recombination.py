"""Designs between those of the front. A descent that starts at an edge of the front is easily caught there."""

import numpy as np

from desdeo_lemoo.core.arrays import first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.front.ranges import corner_fitnesses, spread_out
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned.
OFFSPRING, STARTS = 64, 5
BLEND_EVENNESS = 3.0
"""Of the Dirichlet distribution of a blend's weights. Above 1, it keeps away from the edges."""


def recombine_corners(
    evaluator: Evaluator, goal: Goal, landscape: Landscape | None, rng: np.random.Generator
) -> Evaluating[None]:
    """Evaluate the blend and the crossover of the corners that the models like best; without models, their mean."""
    archive, space = goal.archive, goal.archive.space
    goals = (Goal(archive, goal.scale, fitness) for fitness in corner_fitnesses(goal.scale, spread_out(archive)))
    corners = archive.points[np.unique([corner.best() for corner in goals])]
    if len(corners) < 2:
        return
    points = corners.mean(axis=0, keepdims=True)
    if landscape is not None:
        surrogate, axes = Surrogate(goal, landscape.gaussian_process()), np.arange(space.dimension)
        blends = space.snap(rng.dirichlet(np.full(len(corners), BLEND_EVENNESS), OFFSPRING) @ corners)
        crossed = space.snap(corners[rng.integers(len(corners), size=(OFFSPRING, len(axes))), axes])
        crossed = crossed[first_of_each(crossed)]
        starts = crossed[surrogate.order(crossed)[:STARTS]]
        minima = np.array([surrogate.minimise(start, Box.unit(len(axes)), rng) for start in starts])
        points = np.array([options[surrogate.order(options)[0]] for options in (blends, minima)])
    yield from evaluator.start(space.designs_near(points))
