"""What the evaluated designs say of a solution's surroundings: smooth models, and the barriers where those end."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows, distinct
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.barriers import cliff_level, fences, jump_height
from desdeo_lemoo.models.local_model import ResponseModel, neighbourhood_size, neighbours
from desdeo_lemoo.models.thresholds import Thresholds, thresholds_around
from desdeo_lemoo.preferences.goal import Goal

FAR_OFF = 1.5
"""In tolerances. Lower jumps are left to the models."""


class Surroundings:
    """The model and the fences take points in widths of `box`. `jumps` says that a jump has been met before."""

    def __init__(self, goal: Goal, solution: int, tolerance: Floats, box: Box, jumps: bool) -> None:
        self.archive, self.scale = goal.archive, goal.scale
        self._tolerance = tolerance / self.scale.range
        self._limit = self.scale.normalise(self.archive.objectives[solution]) + self._tolerance
        self.row, self.solution = solution, self.archive.points[solution].copy()
        self.unit = np.maximum(box.width, 0.05 * np.median(box.width) + 1e-3 * box.width.max() + 1e-9)
        self.centre = self.in_widths((box.lower + box.upper) / 2)
        self.jumps = jumps

        points = self.in_widths(self.archive.points)
        near = neighbours(points, self.centre, 1 / 5, 2 * max(neighbourhood_size(len(self.unit)), 120))
        # The very nearest designs are too crowded for a model, but they say most exactly where a barrier is.
        rows = distinct(np.concatenate([[solution], near, np.argsort(np.abs(points).max(axis=1))[:1000]]))
        spaced = np.isin(rows, near)
        self.model, sound, barred = self._fit_this_side(rows, spaced)
        self._sound, self._barred = rows[sound], rows[barred]
        self._rules = self._learn_rules()
        self.thresholds = self._rules.likely(self.archive.space.cell)
        """The box that the rules against barriers leave."""
        left = rows[spaced & barred & ~self._rules.explain(self.archive.points[rows])]
        self.fences = fences(points[np.append(rows[spaced & sound], solution)], points[left][:60])

    def in_widths(self, points: Floats) -> Floats:
        return (points - self.solution) / self.unit

    def measured(self, rows: Rows) -> Floats:
        """How far each objective and constraint is from making the design poor."""
        room = self._limit - self.scale.normalise(self.archive.objectives[rows])
        return np.hstack([room, self.archive.constraints[rows]])

    def explored(self) -> Box:
        """No nearer to a barrier than designs have been. Where there are jumps, the next may be just out of sight."""
        seen = Box.spanning(self.archive.points[self._sound]) if self.jumps else self._rules.safe
        half, slack = self.archive.space.cell / 2, 0.03 * seen.width
        lower, upper = seen.lower - half, seen.upper + half
        # Random designs come near a variable's bound, but never onto it.
        return Box(np.where(lower < slack, 0, lower), np.where(upper > 1 - slack, 1, upper)).intersection(
            self.thresholds
        )

    def barrier(self, point: Floats, column: int) -> str:
        """What a design meets on its way along `column` to `point`: a failure, or the objective that jumps."""
        barred = self.archive.points[self._barred]
        distance = np.linalg.norm((barred - point) / self.unit, axis=1)
        past = self._rules.past(barred, column, upper=point[column] > self.solution[column])
        # Where barriers meet, a design may have run into several. This one's cause is what nearly all past it share.
        rows = self._barred[past] if past.any() else self._barred[[distance.argmin()]]
        worked = rows[self.archive.succeeded(rows)]
        if len(worked) <= 0.2 * len(rows):
            return "failed evaluations"
        return self.scale.names[np.quantile(self._losses(self.measured(worked)), 0.2, axis=0).argmax()]

    def _fit_this_side(self, rows: Rows, spaced: Mask) -> tuple[ResponseModel, Mask, Mask]:
        """The model, which rows are on this side of every barrier, and which are known to be beyond one."""
        heights = self.scale.normalise(self.archive.objectives[rows]).max(axis=1)
        sound = (heights < cliff_level(heights[spaced & np.isfinite(heights)])) | (rows == self.row)
        of_all = self._fit(rows[spaced & sound])
        if not self.jumps and self._roughness(of_all) <= 0.1:
            return of_all, sound, ~sound

        # A jump shows as a steep rise beside the solution, or in models that fit far better without the poor designs.
        losses, height = self._losses(self.measured(rows)).max(axis=1), self._jump_beside(rows[sound])
        level, model = FAR_OFF, self._fit(rows[spaced & sound & (losses < FAR_OFF)])
        if 2 * FAR_OFF < height < np.inf:
            # All designs under half that height may stay, unless there is a lower jump too.
            wider = self._fit(rows[spaced & sound & (losses < height / 2)])
            if not self._is_smoother(model, wider):
                level, model = height / 2, wider
        self.jumps |= height < np.inf or self._is_smoother(model, of_all)
        if not self.jumps:
            return of_all, sound, ~sound
        low = sound & (losses < level)
        expected = self._losses(model(self.in_widths(self.archive.points[rows]))).max(axis=1)
        return model, low, ~sound | (~low & (expected < level - 0.25))

    def _fit(self, near: Rows) -> ResponseModel:
        enough = neighbourhood_size(len(self.unit))
        # Far designs with huge values would swamp the small differences that matter here.
        local = (np.abs(self.in_widths(self.archive.points[near]) - self.centre).max(axis=1) <= 2).sum()
        rows = np.union1d(near[: np.clip(local, enough, max(enough, 120))], [self.row])
        return ResponseModel.fit(self.in_widths(self.archive.points[rows]), self.measured(rows), self.centre)

    def _jump_beside(self, rows: Rows) -> float:
        """The height, in tolerances, of the lowest jump beside the solution."""
        distance = np.linalg.norm(self.archive.points[rows] - self.solution, axis=1)
        order, size = np.argsort(distance)[np.sort(distance) > 0], len(self.unit)
        losses = self._losses(self.measured(rows[order]))
        rises, changes, distance = losses.max(axis=1), np.abs(losses).max(axis=1), distance[order]
        counts = (3 * size + 6) * 3 ** np.arange(4)  # any number of designs may crowd the solution's own side
        return min(jump_height(rises[:k], changes[:k], distance[:k], size // 2 + 3, FAR_OFF) for k in counts)

    def _learn_rules(self) -> Thresholds:
        points = self.archive.points[np.append(self._sound, self._barred)]
        distance = np.abs(self.in_widths(points)).max(axis=1)
        order = np.argsort(distance, kind="stable")
        return thresholds_around(points[order], order < len(self._sound), near=int((distance <= 1.5).sum()))

    def _losses(self, margins: Floats) -> Floats:
        """How much worse than the solution each objective is, in tolerances."""
        return 1 - margins[:, : len(self._tolerance)] / self._tolerance

    def _roughness(self, model: ResponseModel) -> float:
        return float((model.error[: len(self._tolerance)] / self._tolerance).max())

    def _is_smoother(self, model: ResponseModel, other: ResponseModel) -> bool:
        return len(model.knots) > len(self.unit) + 2 and self._roughness(model) < 0.2 * self._roughness(other)
