"""The smooth problem that a step solves on the models: least fitness in a box, within the constraints."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.model import Model
from desdeo_lemoo.models.solver import Differentiable, slsqp
from desdeo_lemoo.preferences.goal import Goal

SAMPLES = 16
"""Points of the box that show how much each output changes over it."""
VIOLATION_COST = 100
"""Against the fitness, both as shares of their change over the box."""
TOLERANCE = 1e-7
ON_FACE = 1e-9
"""A variable that the solver leaves this near a face of the box belongs on it."""
DIFFERENCE_STEP = 1e-7
INSIDE = 1e-6
"""How far inside a barrier's plane the point stays."""


def solve(
    goal: Goal,
    model: Model,
    start: Floats,
    box: Box,
    rng: np.random.Generator,
    margin: Floats | float,
    planes: Floats | None,
) -> Floats:
    """Minimise t + cost * s, where t bounds the fitness's tangent planes and s the violations.

    Integers and catalogues count as real, and choices stay as they are in `start`.
    """
    space, count = goal.archive.space, goal.objective_count
    start, stays = space.with_held(start), space.unordered | space.is_held
    box = Box(np.where(stays, start, box.lower), np.where(stays, start, box.upper))
    free = np.flatnonzero(box.width > 0)
    width, size = box.width[free], len(free)
    if size == 0:
        return start
    points = np.vstack([start, box.sample(SAMPLES, rng)])
    sample = model(points)
    slopes, offsets = goal.fitness.planes(sample[:, :count])
    if len(slopes) == 0:
        return start

    # Everything is scaled by its change over the box, so that the solver's tolerance means the same at any size.
    heights = sample[:, :count] @ slopes.T + offsets
    unit = max(np.ptp(heights.max(axis=1)), 1e-12)
    ranges = np.maximum(np.ptp(sample[:, count:], axis=0), 1e-300)
    near = np.flatnonzero(sample[:, count:].min(axis=0) - margin < 2 * ranges)
    mix = np.zeros((len(slopes) + len(near), sample.shape[1]))
    mix[: len(slopes), :count] = -slopes / unit
    mix[len(slopes) + np.arange(len(near)), count + near] = 1 / ranges[near]
    shift = np.concatenate([(heights[0].max() - offsets) / unit, -(margin / ranges)[near] - TOLERANCE])
    slack = np.repeat(np.eye(2), [len(slopes), len(near)], axis=0)

    def point(v: Floats) -> Floats:
        moved = start.copy()
        moved[free] = box.lower[free] + width * v[:size]
        return moved

    def hard(function: Differentiable) -> Differentiable:
        """A constraint on the point as one on the solver's variables."""
        value, jacobian = function
        return lambda v: value(point(v)), lambda v: np.pad(jacobian(point(v))[:, free] * width, ((0, 0), (0, 2)))

    constraints: list[Differentiable] = [
        (
            lambda v: mix @ model(point(v)[None])[0] + shift + slack @ v[size:],
            lambda v: np.hstack([mix @ model.jacobian(point(v))[:, free] * width, slack]),
        )
    ]
    if planes is not None and len(planes):
        constraints.append(hard((lambda x: planes[:, :-1] @ x + planes[:, -1] - INSIDE, lambda _: planes[:, :-1])))
    if space.constraints:
        constraints.append(hard(_known_constraints(space, points)))
    violation = max(0, -(mix @ sample[0] + shift)[len(slopes) :].min(initial=0))
    first = np.concatenate([np.clip((start - box.lower)[free] / width, 0, 1), [0, violation]])
    cost = np.concatenate([np.zeros(size), [1, VIOLATION_COST]])
    bounds = [*[(0.0, 1.0)] * size, (None, None), (0.0, None)]
    v = slsqp((lambda v: cost @ v, lambda v: cost), first, bounds, constraints, TOLERANCE)
    return np.clip(point(np.where(v < ON_FACE, 0, np.where(v > 1 - ON_FACE, 1, v))), box.lower, box.upper)


def _known_constraints(space: Space, sample: Floats) -> Differentiable:
    """The margins of the constraints that need no model. Between discrete values they are interpolated."""
    ranges = np.ptp(space.margins(sample), axis=0)
    moving, discrete = ranges > 0, space.cell > 0
    steps = np.where(discrete, space.cell, DIFFERENCE_STEP)

    def linearised(point: Floats) -> tuple[Floats, Floats]:
        base = np.where(discrete, (np.clip(point, 0, 1 - 1e-12) // steps + 0.5) * steps, point)
        moves = np.where(point < base, -steps, steps)
        moves = np.where(np.abs(base + moves - 0.5) > 0.5, -moves, moves)
        margins = space.margins(np.vstack([base, base + np.diag(moves)]))[:, moving] / ranges[moving]
        jacobian = (margins[1:] - margins[0]).T / moves
        return margins[0] + jacobian @ (point - base) - TOLERANCE, jacobian

    return lambda point: linearised(point)[0], lambda point: linearised(point)[1]
