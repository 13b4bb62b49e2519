"""Designs between those of the front. A descent that starts at an edge of the front is easily caught there."""

import numpy as np

from desdeo_lemoo.core.arrays import first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.front.ranges import corner_fitnesses
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned.
OFFSPRING, STARTS = 64, 5
BLEND_EVENNESS = 3.0
"""Of the Dirichlet distribution of a blend's weights. Above 1, it keeps away from the edges."""
SLACK = 0.25
"""An objective that is this much of its range better than it need be suggests that the design is caught at an edge."""
BISECTIONS, MAIN_EFFECT = 10, 0.3
CLEAR_CHANGE = 0.02
"""A gain of this much frees the design, and such a loss shows that the front does not run this way."""


def recombine_corners(
    evaluator: Evaluator, goal: Goal, landscape: Landscape | None, rng: np.random.Generator
) -> Evaluating[None]:
    """Evaluate the blend and the crossover of the corners that the models like best; without models, their mean."""
    archive, space = goal.archive, goal.archive.space
    goals = (Goal(archive, goal.scale, fitness) for fitness in corner_fitnesses(len(goal.scale.names)))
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
    yield from evaluator.evaluate(points)


def rebalance(evaluator: Evaluator, goal: Goal, landscape: Landscape | None) -> Evaluating[None]:
    """If the best design leaves an objective slack, bisect toward a design in which that objective is the worst."""
    archive, best = goal.archive, goal.best()
    rows = goal.order(archive.rows[archive.feasible(archive.rows)])
    if len(rows) < 2 or rows[0] != best:
        return
    rows = rows[nondominated(goal.objectives(rows)) | (rows == best)]
    slopes, offsets = goal.fitness.planes(goal.objectives(rows[:1]))
    terms = goal.objectives(rows) @ slopes.T + offsets
    if len(slopes) < 2 or np.ptp(terms[0]) < SLACK * goal.unit:
        return
    slack = terms[0].argmin()
    if len(partners := rows[terms.argmax(axis=1) == slack]) == 0:
        return
    near, far = archive.points[[best, partners[0]]]
    if landscape is not None:  # only the variables that drive the slack objective move, so the others stay tuned
        crossed = np.where(np.eye(len(near), dtype=bool), far, near)
        predicted = Surrogate(goal, landscape.gaussian_process()).predict(np.vstack([near, crossed]))[0] @ slopes[slack]
        effects = predicted[1:] - predicted[0]
        far = np.where(effects >= MAIN_EFFECT * effects.max(), far, near)
    for _ in range(BISECTIONS):
        known, middle = len(archive), (near + far) / 2
        rows = yield from evaluator.evaluate(middle[None])
        if len(archive) == known or not archive.feasible(rows[0]):
            return
        gain = goal.gain(best, int(rows[0]))
        is_past = (goal.objectives(rows)[0] @ slopes.T + offsets).argmax() == slack
        if gain > CLEAR_CHANGE or (gain < -CLEAR_CHANGE and not is_past):
            return
        near, far = (near, middle) if is_past else (middle, far)
