"""A few good designs that differ from the solution and from each other."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.preferences.goal import Goal

COUNT = 3
WITHIN = 0.15
"""Of the solution's fitness, in ranges."""
OTHER_BALANCE, OTHER_MEANS = 0.04, 0.25
"""How far an alternative is from the others, as a share of one objective's range or of one variable's."""
GRID, MOST_COMPARED = 200, 5000
"""Dominance is checked on one design per cell of a grid over the objectives."""


def alternatives(goal: Goal, solution: int, tolerance: Floats, reserves: Floats) -> list[int]:
    """Each strikes another balance that no evaluated design beats, or is as good by other means.

    It has the `reserves` that scatter needs in the constraints.
    """
    archive = goal.archive
    rows = goal.order(archive.rows[archive.feasible(archive.rows) & (archive.constraints >= reserves).all(axis=1)])
    if len(rows) == 0:
        return []
    fitness = goal.scores(np.append(solution, rows))[1]
    rows = rows[fitness[1:] <= fitness[0] + WITHIN * goal.unit]
    objectives = goal.objectives(rows)
    thinned = first_of_each(np.round(objectives * GRID))[:MOST_COMPARED]
    unbeaten = np.isin(rows, rows[thinned][nondominated(objectives[thinned])])
    as_good = Goodness(archive, goal.scale, archive.mean_objectives(solution), tolerance)(rows)

    chosen = [solution]
    while len(chosen) <= COUNT:
        last = np.array(chosen[-1:])
        unbeaten &= np.abs(objectives - goal.objectives(last)).max(axis=1) >= OTHER_BALANCE
        as_good &= np.abs(archive.points[rows] - archive.points[last]).max(axis=1, initial=0) >= OTHER_MEANS
        if not (unbeaten | as_good).any():
            break
        chosen.append(int(rows[np.argmax(unbeaten if unbeaten.any() else as_good)]))
    return chosen[1:]
