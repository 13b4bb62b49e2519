"""What the models expect of designs that are suggested, and why each was chosen."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.explain.wording.document import joined
from desdeo_lemoo.preferences.goal import Goal

BASELINE = "It is the baseline, which has no result yet."
SPREAD = "It spreads the first experiments over the ranges."
MOST_NAMED = 2


@dataclass(frozen=True, eq=False)
class Forecast:
    """A row per design, and a column per objective and then per constraint, in their own units."""

    values: Floats
    deviations: Floats
    """The standard deviation of a result around its predicted value, noise included."""


def reasons(designs: Floats, forecast: Forecast, goal: Goal, best: int) -> list[str]:
    """`best` is the row of the best design so far."""
    archive, scale, count = goal.archive, goal.scale, len(goal.scale.names)
    level = goal.fitness(scale.normalise(archive.mean_objectives(best)[None]))[0]
    predicted = goal.fitness(scale.normalise(forecast.values[:, :count]))
    at_best = forecast.values[:, :count] - 2 * scale.sign * forecast.deviations[:, :count]
    hopeful = goal.fitness(scale.normalise(at_best))
    has_feasible = not archive.outside(best) and (archive.mean_constraints(best) >= 0).all()
    sentences = []
    for i, design in enumerate(designs):
        holds = (forecast.values[i, count:] >= 0).all()
        if not has_feasible:
            why = "It is predicted to meet the constraints" if holds else "It looks for a design that is feasible"
        elif predicted[i] < level and holds:
            why = "It is predicted to beat the best so far"
        elif predicted[i] < level:
            why = "It would beat the best so far, if it is feasible"
        elif hopeful[i] < level:
            why = "It may beat the best so far, as its result is uncertain"
        else:
            why = "It checks the models, which expect no gain here"
        sentences.append(f"{why}{_first_trials(design, goal)}.")
    return sentences


def _first_trials(design: Floats, goal: Goal) -> str:
    space, known = goal.archive.space, goal.archive.designs
    known, unused = np.where(space.conditions.unused(known), np.nan, known), space.conditions.unused(design)
    new = [
        f"{space.names[j]} {space.variables[j].label(design[j])}"
        for j in space.free[space.unordered]
        if design[j] not in known[:, j] and not unused[j]
    ]
    return f"; there is no result yet for {joined(new[:MOST_NAMED], 'or')}" if new else ""
