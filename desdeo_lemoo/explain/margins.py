"""Local models of how far designs around a solution are from ceasing to be good."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.goal import Goal
from desdeo_lemoo.learners.failures import cliff_level, fences
from desdeo_lemoo.learners.response import ResponseModel, neighbourhood_size, neighbours


class Margins:
    """One column per objective, per constraint and per fence against failures. A good design has none below 0.

    `error` is how wrong the last models were on fresh designs from `box`. It is taken off the margins,
    growing with the square of the distance from the solution.
    """

    def __init__(self, goal: Goal, solution: int, tolerance: Floats, box: Box, error: Floats | None) -> None:
        self.archive, self.scale = goal.archive, goal.scale
        self.limit = self.scale.normalise(self.archive.objectives[solution]) + tolerance / self.scale.range
        self.solution = self.archive.points[solution].copy()
        # Distances are measured in widths of the box, where the models must be right.
        self.unit = np.maximum(box.width, 0.05 * np.median(box.width) + 1e-3 * box.width.max() + 1e-9)
        points = (self.archive.points - self.solution) / self.unit
        centre = ((box.lower + box.upper) / 2 - self.solution) / self.unit
        enough = neighbourhood_size(len(centre))
        near = neighbours(points, centre, 1 / 5, 2 * max(enough, 120))
        heights = self.scale.normalise(self.archive.objectives[near]).max(axis=1)
        sound = heights < cliff_level(heights[np.isfinite(heights)])
        # Far designs with huge values would swamp the small differences that matter here.
        local = (np.abs(points[near[sound]] - centre).max(axis=1) <= 2).sum()
        rows = np.union1d(near[sound][: np.clip(local, enough, max(enough, 120))], [solution])
        self.model = ResponseModel.fit(points[rows], self.measured(rows), centre)
        self._shift = self.measured(np.array([solution]))[0] - self.model(0 * centre[None])[0]

        self._fences = fences(points[np.append(near[sound], solution)], points[near[~sound]][:60])
        self.sizes = np.append(np.ptp(self.measured(rows), axis=0), np.ones(len(self._fences)))
        """How much each margin varies nearby, which says what is only rounding."""
        doubt = 0 * self._shift if error is None else np.minimum(error, self.model.error)
        self._doubt = doubt / (centre @ centre + len(centre) / 12)

    def measured(self, rows: Rows) -> Floats:
        room = self.limit - self.scale.normalise(self.archive.objectives[rows])
        return np.hstack([room, self.archive.constraints[rows]])

    def error(self, rows: Rows) -> Floats:
        predicted = self.model((self.archive.points[rows] - self.solution) / self.unit) + self._shift
        return np.sqrt(((predicted - self.measured(rows)) ** 2).mean(axis=0))

    def __call__(self, points: Floats) -> Floats:
        x = (points - self.solution) / self.unit
        modelled = self.model(x) + self._shift - self._doubt * (x * x).sum(axis=1, keepdims=True)
        return np.hstack([modelled, x @ self._fences[:, :-1].T + self._fences[:, -1] - 0.5])

    def gradients(self, points: Floats, columns: Rows) -> Floats:
        """The gradient of one margin at each point."""
        x, modelled = (points - self.solution) / self.unit, columns < len(self._shift)
        gradients, outputs = np.empty_like(x), columns[modelled]
        gradients[modelled] = self.model.gradients(x[modelled], outputs) - 2 * self._doubt[outputs, None] * x[modelled]
        gradients[~modelled] = self._fences[columns[~modelled] - len(self._shift), :-1]
        return gradients / self.unit
