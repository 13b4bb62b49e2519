"""Evaluate the designs that the models expect to be the best trade-offs, so that hints have designs to report."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.advice.trade_offs import LEAST_GAIN, STEP, price
from desdeo_lemoo.explain.design import with_few_digits
from desdeo_lemoo.explain.solution import Solution
from desdeo_lemoo.models.neighbourhood import Neighbourhood
from desdeo_lemoo.preferences.fitness import HighestPlane
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned.
REACHES = (0.15, 0.07)
"""How far a probe may go in the unit cube: at first, and after it has disappointed."""
RESOLUTION = 1e-4
PENALTY = 50
SPARE = 0.02
"""Of the step: an objective that is held is asked to improve this much, so that the models' error costs it nothing."""
MOST_ONE_FOR_ONE = 4
"""With more objectives, all the others are relaxed at once."""
NOISY_STEP = 4
"""With noise, a probe aims for this many standard deviations, since a smaller gain could not be told from luck."""


def _epsilon_constraints(targets: Floats, weights: Floats) -> HighestPlane:
    """Reach the targets first; among designs that do, lose least. Relaxed objectives have no target."""
    held = np.flatnonzero(np.isfinite(targets))
    slopes = np.vstack([np.zeros(len(targets)), PENALTY * np.eye(len(targets))[held]])
    return HighestPlane(slopes + weights, np.append(0, -PENALTY * targets[held]))


def probe_trade_offs(solution: Solution, evaluator: Evaluator, rng: np.random.Generator) -> Evaluating[None]:
    """One design per objective, and a nearer one where that did not do what the models said."""
    archive, goodness = solution.archive, solution.goodness
    space, point, waiting = archive.space, archive.points[solution.row], list(range(len(goodness.objectives)))
    runs = archive.runs_to_compare
    failed: list[int] = []
    for reach in REACHES:
        if len(goodness.objectives) == 1 or not waiting or evaluator.remaining < runs:
            return
        box = Box.around(point, np.maximum(reach, space.cell) * ~space.unordered)
        around = Neighbourhood(goodness.landscape, solution.row, goodness.fitness.tolerance, box)
        safe = around.barriers.thresholds.safe
        box = box.intersection(safe)
        boxes = {i: _along_best_axis(around, box, i) if i in failed else box for i in waiting}
        proposals = {i: found for i in waiting if (found := _propose(solution, around, boxes[i], i, rng)) is not None}
        waiting = list(proposals)[: evaluator.remaining // runs]
        if not waiting:
            return
        room = RESOLUTION * (space.cell == 0)  # or rounding would take a variable over its threshold
        lower, upper = safe.lower + room * (safe.lower > 0), safe.upper - room * (safe.upper < 1)
        designs = with_few_digits(space, np.clip([proposals[i][0] for i in waiting], lower, upper), RESOLUTION)
        rows = (yield from evaluator.evaluate_designs(np.repeat(designs, runs, axis=0)))[::runs]
        gains = -goodness.losses(rows) / goodness.scale.range
        # A design that failed, or lost where it should have gained, has met a barrier.
        failed = [i for i, gain in zip(waiting, gains, strict=False) if not gain[i] > 0]
        tried = zip(waiting, rows, gains, strict=False)
        waiting = [i for i, row, gain in tried if not (archive.feasible(row) and gain[i] > proposals[i][1] / 2)]


def _along_best_axis(around: Neighbourhood, box: Box, objective: int) -> Box:
    """Where the barriers are not known well enough to move every variable, one alone is the safest move."""
    slopes = around.model.jacobian(around.point)[objective]
    gains = np.maximum(slopes * (around.point - box.lower), slopes * (around.point - box.upper))
    moves = np.arange(len(gains)) == gains.argmax()
    return Box(np.where(moves, box.lower, around.point), np.where(moves, box.upper, around.point))


def _propose(
    solution: Solution, around: Neighbourhood, box: Box, objective: int, rng: np.random.Generator
) -> tuple[Floats, float] | None:
    """A point and its expected gain. It relaxes the objective that is cheapest or, if none is enough, all others."""
    archive, scale, model = solution.archive, solution.goal.scale, around.model
    count, start = len(scale.names), around.point
    step = max(STEP, NOISY_STEP * archive.noise[objective] / scale.range[objective])
    others = [j for j in range(count) if j != objective]
    now = model(start[None])[0, :count]
    # Rounding the design must not take it over a constraint.
    margin = model.error[count:] + RESOLUTION * np.abs(model.jacobian(start)[count:]) @ (archive.space.cell == 0)
    options = []
    for relaxed in [[j] for j in others if 2 < count <= MOST_ONE_FOR_ONE] + [others]:
        targets, weights = now - step * np.where(np.arange(count) == objective, 1, SPARE), np.full(count, 1e-3)
        targets[relaxed], weights[relaxed] = np.inf, 1
        goal = Goal(archive, scale, _epsilon_constraints(targets, weights))
        options.append(Surrogate(goal, model, around.barriers.planes).minimise(start, box, rng, margin))
    points = np.array(options)
    # A step that would pass a hard limit is cut short.
    ceilings = [np.full(count, np.inf), *(limit.ceiling for limit in solution.goal.hard_limits)]
    room = np.maximum(np.min(ceilings, axis=0) - now, 0)
    shares = ((1 - SPARE) * room / np.maximum(model(points)[:, :count] - now, 1e-9)).min(axis=1, keepdims=True)
    points = np.where(shares < 1, start + np.minimum(shares, 1) * (points - start), points)
    changes = model(points)[:, :count] - now
    gains = -changes[:, objective]
    if gains.max() < LEAST_GAIN:
        return None
    best = np.where(gains >= gains.max() / 2, price(changes, objective), np.inf).argmin()
    return points[best], float(gains[best])
