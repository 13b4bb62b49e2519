"""What stands in a descent's way that no smooth model can show: failures, flat penalties and jumps."""

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Mask, Rows
from desdeo_lemoo.models.barriers import fences, jump_height
from desdeo_lemoo.models.thresholds import Thresholds, thresholds_around
from desdeo_lemoo.search.state import Search

LEAST_JUMP = 0.01
"""Smaller steps, as a share of the fitness's range, are left for the models to smooth out like noise."""


class Barriers:
    """Rules bound the single variables that are to blame, and planes fence off whatever rules cannot state."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.jump = np.inf
        """The height of the lowest jump seen, in units of fitness."""
        self.level = np.inf
        """Designs with this fitness or worse are over a jump."""
        self.rows = NO_ROWS
        """The remembered designs on this side of every barrier."""
        self.thresholds = Thresholds.none(search.space.dimension)
        self.fences: Floats | None = None

    def this_side(self, rows: Rows) -> Mask:
        sound = self.search.sound(rows)
        return sound if self.level == np.inf else sound & (self.search.goal.scores(rows)[1] < self.level)

    def survey(self, centre: int, radius: float) -> None:
        search, size = self.search, self.search.space.dimension
        rows = np.append(centre, search.memory)
        points = search.archive.points[rows]
        self._look_for_jump(rows, np.linalg.norm(points - points[0], axis=1))
        good = self.this_side(rows) | (rows == centre)
        self.rows, self.thresholds, self.fences = rows[good], Thresholds.none(size), None
        if good.all():
            return

        offset = (points - points[0]) / radius
        near = np.argsort(np.abs(offset).max(axis=1), kind="stable")
        if search.settings.rules:
            self.thresholds = thresholds_around(points[near], good[near])
        near = near[~self.thresholds.explain(points[near])][: 8 * size + 8]
        inside, outside = offset[near[good[near]]], offset[near[~good[near]]]
        if (np.abs(outside).max(axis=1) < 3).any():
            planes = fences(inside, outside[:40])
            normals = planes[:, :-1] / radius
            self.fences = np.column_stack([normals, planes[:, -1] - normals @ points[0]])

    def _look_for_jump(self, rows: Rows, distance: Floats) -> None:
        """The first row is the centre. While that is infeasible, the way on may lead up a jump."""
        goal, size = self.search.goal, self.search.space.dimension
        if goal.fitness.depends_on_set or goal.scores(rows[:1])[0][0] > 0:
            return
        near = np.flatnonzero(self.search.sound(rows) & (distance > 0))
        near = near[np.argsort(distance[near])[: 3 * size + 6]]
        rows = rows[np.append(0, near)]
        fitness, objectives = goal.scores(rows)[1], goal.objectives(rows)
        rises, changes = (fitness[1:] - fitness[0]) / goal.unit, np.abs(objectives[1:] - objectives[0]).max(axis=1)
        self.jump = min(self.jump, jump_height(rises, changes, distance[near], size // 2 + 3, LEAST_JUMP))
        self.level = fitness[0] + goal.unit * self.jump / 2
