"""Local models of how far designs around a solution are from ceasing to be good."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.goal import Goal
from desdeo_lemoo.learners.response import ResponseModel, neighbourhood_size, neighbours


class Margins:
    """One column per objective, one per constraint and one for failure. A good design has none below 0."""

    def __init__(self, goal: Goal, solution: int, tolerance: Floats, box: Box) -> None:
        self.archive, self.scale = goal.archive, goal.scale
        self.limit = self.scale.normalise(self.archive.objectives[solution]) + tolerance / self.scale.range
        self.solution = self.archive.points[solution].copy()
        # Distances are measured in widths of the box, where the models must be right.
        self.unit = np.maximum(box.width, 0.02 * box.width.max(initial=0) + 1e-9)
        points = (self.archive.points - self.solution) / self.unit
        centre = ((box.lower + box.upper) / 2 - self.solution) / self.unit
        count = max(neighbourhood_size(len(centre)), 120)
        near = neighbours(points, centre, 1 / 16, 2 * count)
        worked = self.archive.succeeded(near)
        rows = np.union1d(near[worked][:count], [solution])
        self.model = ResponseModel.fit(points[rows], self.measured(rows), centre)
        self._worked, self._failed = points[near[worked]], points[near[~worked]]

    def measured(self, rows: Rows) -> Floats:
        room = self.limit - self.scale.normalise(self.archive.objectives[rows])
        return np.hstack([room, self.archive.constraints[rows]])

    def __call__(self, points: Floats) -> Floats:
        x = (points - self.solution) / self.unit
        safety = np.ones(len(x))
        if len(self._failed):
            safety = cdist(x, self._failed).min(axis=1) - cdist(x, np.vstack([self._worked, 0 * x[0]])).min(axis=1)
        return np.column_stack([self.model(x), safety])
