"""A few good designs that differ from the solution and from each other."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.explain.regions.region import is_good
from desdeo_lemoo.preferences.goal import Goal

COUNT = 3
WITHIN = 0.15
"""Of the solution's fitness, in ranges."""


def alternatives(goal: Goal, solution: int, tolerance: Floats) -> list[int]:
    """Each strikes another balance that no evaluated design beats, or is as good by other means."""
    archive = goal.archive
    rows = goal.order(archive.rows[archive.feasible(archive.rows)])
    if len(rows) == 0:
        return []
    fitness = goal.scores(np.append(solution, rows))[1]
    rows = rows[fitness[1:] <= fitness[0] + WITHIN * goal.unit]
    objectives = goal.objectives(rows)
    thinned = first_of_each(np.round(objectives * 200))[:5000]
    unbeaten = np.isin(rows, rows[thinned][nondominated(objectives[thinned])])
    as_good = is_good(archive, goal.scale, rows, solution, tolerance)

    chosen = [solution]
    while len(chosen) <= COUNT:
        last = np.array(chosen[-1:])
        unbeaten &= np.abs(objectives - goal.objectives(last)).max(axis=1) >= 0.04
        as_good &= np.abs(archive.points[rows] - archive.points[last]).max(axis=1, initial=0) >= 0.25
        if not (unbeaten | as_good).any():
            break
        chosen.append(int(rows[np.argmax(unbeaten if unbeaten.any() else as_good)]))
    return chosen[1:]
