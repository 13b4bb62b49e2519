"""Local models of how far designs around a solution are from ceasing to be good."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows, distinct
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.goal import Goal
from desdeo_lemoo.learners.failures import cliff_level, fences
from desdeo_lemoo.learners.response import ResponseModel, neighbourhood_size, neighbours
from desdeo_lemoo.learners.thresholds import Thresholds, thresholds_around

FAR_OFF = 1.5
"""Where the objectives jump, designs that lose this many tolerances are left out of the models."""


class Margins:
    """One column per objective, per constraint and per fence against barriers. A good design has none below 0.

    `error` is how wrong the last models were on fresh designs from `box`. It is taken off the margins,
    growing with the square of the distance from the solution. `jumps` says that the last models met a jump.
    """

    def __init__(
        self, goal: Goal, solution: int, tolerance: Floats, box: Box, error: Floats | None, jumps: bool = False
    ) -> None:
        self.archive, self.scale = goal.archive, goal.scale
        self._tolerance = tolerance / self.scale.range
        self.limit = self.scale.normalise(self.archive.objectives[solution]) + self._tolerance
        self.solution = self.archive.points[solution].copy()
        # Distances are measured in widths of the box, where the models must be right.
        self.unit = np.maximum(box.width, 0.05 * np.median(box.width) + 1e-3 * box.width.max() + 1e-9)
        self._centre = centre = self._in_widths((box.lower + box.upper) / 2)
        self.jumps = jumps

        points = self._in_widths(self.archive.points)
        near = neighbours(points, centre, 1 / 5, 2 * max(neighbourhood_size(len(centre)), 120))
        # The very nearest designs are too crowded for a model, but they say most exactly where a barrier is.
        rows = distinct(np.concatenate([[solution], near, np.argsort(np.abs(points).max(axis=1))[:1000]]))
        spaced = np.isin(rows, near)
        fitted, sound, barred = self._fit_this_side(rows, spaced)
        self._shift = self.measured(rows[:1])[0] - self.model(points[rows[:1]])[0]
        doubt = 0 * self._shift if error is None else np.minimum(error, self.model.error)
        self._doubt = doubt / (centre @ centre + len(centre) / 12)

        self._barred = rows[barred]
        rules = self._rules(rows[sound], self._barred)
        self.thresholds = rules.likely(self.archive.space.cell)
        """The box that the rules against barriers leave."""
        left = rows[spaced & barred & ~rules.explain(self.archive.points[rows])]
        self._fences = fences(points[np.append(rows[spaced & sound], solution)], points[left][:60])
        self.sizes = np.append(np.ptp(self.measured(fitted), axis=0), np.ones(len(self._fences)))
        """How much each margin varies nearby, which says what is only rounding."""

    def _fit_this_side(self, rows: Rows, spaced: Mask) -> tuple[Rows, Mask, Mask]:
        """The rows that the model is fitted to, and which rows are on this side of every barrier or beyond one."""
        heights = self.scale.normalise(self.archive.objectives[rows]).max(axis=1)
        sound = heights < cliff_level(heights[spaced & np.isfinite(heights)])
        sound[0] = True
        fitted, self.model = self._fit(rows[0], rows[spaced & sound])
        if not self.jumps and self._roughness(self.model) <= 0.1:
            return fitted, sound, ~sound

        # Models that fit far better without the poor designs were misled by a jump.
        low = sound & (self._losses(self.measured(rows)).max(axis=1) < FAR_OFF)
        few, model = self._fit(rows[0], rows[spaced & low])
        self.jumps |= len(few) > len(self.unit) + 2 and self._roughness(model) < 0.2 * self._roughness(self.model)
        if not self.jumps:
            return fitted, sound, ~sound
        self.model = model
        expected = self._losses(model(self._in_widths(self.archive.points[rows]))).max(axis=1)
        return few, low, ~sound | (~low & (expected < (1 + FAR_OFF) / 2))

    def _fit(self, solution: int, near: Rows) -> tuple[Rows, ResponseModel]:
        enough = neighbourhood_size(len(self.unit))
        # Far designs with huge values would swamp the small differences that matter here.
        local = (np.abs(self._in_widths(self.archive.points[near]) - self._centre).max(axis=1) <= 2).sum()
        rows = np.union1d(near[: np.clip(local, enough, max(enough, 120))], [solution])
        return rows, ResponseModel.fit(self._in_widths(self.archive.points[rows]), self.measured(rows), self._centre)

    def _rules(self, sound: Rows, barred: Rows) -> Thresholds:
        points = self.archive.points[np.append(sound, barred)]
        order = np.argsort(np.abs(points - self.solution).max(axis=1), kind="stable")
        return thresholds_around(points[order], order < len(sound))

    def _in_widths(self, points: Floats) -> Floats:
        return (points - self.solution) / self.unit

    def _losses(self, margins: Floats) -> Floats:
        """How much worse than the solution each objective is, in tolerances."""
        return 1 - margins[:, : len(self._tolerance)] / self._tolerance

    def _roughness(self, model: ResponseModel) -> float:
        return float((model.error[: len(self._tolerance)] / self._tolerance).max())

    def barrier(self, point: Floats) -> str:
        """What happened at the barrier nearest to the point: a failure, or the objective that jumped."""
        offsets = (self.archive.points[self._barred] - point) / self.unit
        row = self._barred[[np.linalg.norm(offsets, axis=1).argmin()]]
        if not self.archive.succeeded(row)[0]:
            return "failed evaluations"
        return self.scale.names[self._losses(self.measured(row)).argmax()]

    def measured(self, rows: Rows) -> Floats:
        room = self.limit - self.scale.normalise(self.archive.objectives[rows])
        return np.hstack([room, self.archive.constraints[rows]])

    def error(self, rows: Rows) -> Floats:
        predicted = self.model(self._in_widths(self.archive.points[rows])) + self._shift
        return np.sqrt(((predicted - self.measured(rows)) ** 2).mean(axis=0))

    def __call__(self, points: Floats) -> Floats:
        x = self._in_widths(points)
        modelled = self.model(x) + self._shift - self._doubt * (x * x).sum(axis=1, keepdims=True)
        return np.hstack([modelled, x @ self._fences[:, :-1].T + self._fences[:, -1] - 0.5])

    def gradients(self, points: Floats, columns: Rows) -> Floats:
        """The gradient of one margin at each point."""
        x, modelled = self._in_widths(points), columns < len(self._shift)
        gradients, outputs = np.empty_like(x), columns[modelled]
        gradients[modelled] = self.model.gradients(x[modelled], outputs) - 2 * self._doubt[outputs, None] * x[modelled]
        gradients[~modelled] = self._fences[columns[~modelled] - len(self._shift), :-1]
        return gradients / self.unit
