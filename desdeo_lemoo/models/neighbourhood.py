"""The landscape in and around a box that holds a design: one smooth model, and the barriers where it ends."""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows, distinct
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.barriers import Barriers
from desdeo_lemoo.models.composed import LocalModel
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.local_model import ResponseModel, neighbourhood_size, neighbours

# All tuned. Errors and jumps are in tolerances, and distances in widths of the box.
LEAST_JUMP = 1.5
"""Lower jumps are left to the model."""
SMOOTH_ERROR = 0.1
"""With an error below this, no jump is looked for."""
USELESS_ERROR = 1.0
MUCH_SMOOTHER = 0.2
"""A jump is there if leaving out the poor designs cuts the error to this share."""
SPACING = 0.2
MODEL_ROWS = 120
BARRIER_ROWS = 1000


class Neighbourhood:
    """`tolerance` is the change in each normalised objective that matters. `jumps` says that one was met before.

    Only the rows `among` are looked at, if they are given.
    """

    def __init__(
        self,
        landscape: Landscape,
        row: int,
        tolerance: Floats,
        box: Box,
        jumps: bool = False,
        among: Rows | None = None,
    ) -> None:
        self.landscape, self.archive = landscape, landscape.archive
        self.row, self.tolerance, self.jumps = row, tolerance, jumps
        self.point = self.archive.points[row].copy()
        self.values = landscape.values(np.array([row]))[0]
        """The design's own outputs."""
        self.lengths = np.maximum(box.width, 0.05 * np.median(box.width) + 1e-3 * box.width.max() + 1e-9)
        """The box's widths, with none zero."""
        self.centre = (box.lower + box.upper) / 2

        among = self.archive.counted(among)
        offsets = self.in_widths(self.archive.points[among])
        count = 2 * max(neighbourhood_size(len(self.point)), MODEL_ROWS)
        near = among[neighbours(offsets, self.in_widths(self.centre), SPACING, count)]
        # The very nearest designs are too crowded for a model, but they say most exactly where a barrier is.
        rows = distinct(np.concatenate([[row], near, among[np.argsort(np.abs(offsets).max(axis=1))[:BARRIER_ROWS]]]))
        spaced = np.isin(rows, near)
        landscape.find_penalties(near)
        self.model, clear, blocked = self._fit_below_jumps(rows, spaced)
        self.fitted = self._nearest(rows[spaced & clear])
        """The rows that the model follows."""
        self.error = self.model.error
        """The leave-one-out error of each output on those rows."""
        if self._roughness(self.model) > USELESS_ERROR:
            self.model = self._from_process(box) or self.model
        self._shift = self.values - self.model(self.point[None])[0]
        known = clear | blocked
        self.barriers = Barriers.learn(
            self.archive.points, rows[known], clear[known], self.lengths, near=1.5, spaced=spaced[known]
        )
        self.piece = self.archive.space.piece_around(self.point)
        self.room = self.barriers.thresholds.likely(self.archive.space.cell).intersection(self.piece)
        """The box that the barriers' thresholds leave, and in which nothing is switched on or off."""

    def in_widths(self, points: Floats) -> Floats:
        return (points - self.point) / self.lengths

    def predict(self, points: Floats) -> Floats:
        """The model's outputs, shifted to be exact at the design."""
        return self.model(points) + self._shift

    def error_on(self, rows: Rows) -> Floats:
        """The root mean square error of each output on these designs."""
        return np.sqrt(((self.predict(self.archive.points[rows]) - self.landscape.values(rows)) ** 2).mean(axis=0))

    def explored(self) -> Box:
        """No nearer to a barrier than designs have been. Where there are jumps, the next may be just out of sight."""
        seen = Box.spanning(self.archive.points[self.barriers.clear]) if self.jumps else self.barriers.thresholds.safe
        half, slack = self.archive.space.cell / 2, 0.03 * seen.width
        lower, upper = seen.lower - half, seen.upper + half
        # Random designs come near a variable's bound, but never onto it.
        return Box(np.where(lower < slack, 0, lower), np.where(upper > 1 - slack, 1, upper)).intersection(self.room)

    def barrier_cause(self, point: Floats, axis: int) -> int | None:
        """The objective that jumps on the way along `axis` to `point`; None if designs fail there."""
        blocked = self.archive.points[self.barriers.blocked]
        past = np.flatnonzero(self.barriers.thresholds.past(blocked, axis, upper=point[axis] > self.point[axis]))
        if len(past) == 0:  # the nearest that lies this way, unless it only ran into another variable's threshold
            distance = np.linalg.norm((blocked - point) / self.lengths, axis=1)
            is_behind = (blocked - self.point)[:, axis] * (point - self.point)[axis] <= 0
            past = np.lexsort((distance, self.barriers.thresholds.explain(blocked), is_behind))[:1]
        # Where barriers meet, a design may have run into several. This one's cause is what nearly all past it share.
        rows = self.barriers.blocked[past]
        worked = rows[self.archive.succeeded(rows)]
        if len(worked) <= 0.2 * len(rows):
            return None
        return int(np.quantile(self._losses(self.landscape.values(worked)), 0.2, axis=0).argmax())

    def _fit_below_jumps(self, rows: Rows, spaced: Mask) -> tuple[LocalModel, Mask, Mask]:
        """The model, which rows are clear of every barrier, and which are known to be beyond one."""
        trusted = self.landscape.trusted(rows, keep=self.row)
        of_all = self._fit(rows[spaced & trusted])
        if not self.jumps and self._roughness(of_all) <= SMOOTH_ERROR:
            return of_all, trusted, ~trusted

        # A jump shows as a steep rise beside the design, or in models that fit far better without the poor designs.
        # Any number of designs may crowd the design's own side of it, so the search for one widens.
        height = self.landscape.lowest_jump(
            self.row, rows, self._worst_loss, LEAST_JUMP, units=self.tolerance, widenings=3
        )
        each_loss = self._losses(self.landscape.values(rows))
        losses = each_loss.max(axis=1)
        level, model = LEAST_JUMP, self._fit(rows[spaced & trusted & (losses < LEAST_JUMP)])
        if 2 * LEAST_JUMP < height < np.inf:
            # All designs under half that height may stay, unless there is a lower jump too.
            wider = self._fit(rows[spaced & trusted & (losses < height / 2)])
            if not self._is_smoother(model, wider):
                level, model = height / 2, wider
        self.jumps |= height < np.inf or self._is_smoother(model, of_all)
        if not self.jumps:
            return of_all, trusted, ~trusted
        low = trusted & (losses < level)
        expected = self._losses(model(self.archive.points[rows]))
        # A design over the jump can still be low, if it has traded the loss in one objective against the others.
        is_as_expected = (each_loss - expected).max(axis=1) < level
        clear = (low & is_as_expected) | (rows == self.row)
        return model, clear, ~trusted | (~low & (expected.max(axis=1) < level - 0.25))

    def _from_process(self, box: Box) -> LocalModel | None:
        """With few designs nearby, a local model follows far ones. A fast copy of the Gaussian process does better."""
        space, count = self.archive.space, neighbourhood_size(len(self.point))
        wide = Box.around(self.centre, np.where(space.unordered, box.width / 2, self.lengths))
        is_sparse = wide.contains(self.archive.points[self.fitted]).sum() < count
        if not is_sparse or (process := self.landscape.affordable_process(self.row)) is None:
            return None
        points = space.encode(space.decode(wide.latin_hypercube(2 * count, np.random.default_rng(0))))
        points = np.unique(np.vstack([self.point, points]), axis=0)
        values, deviations = process.predict(points)
        model = ResponseModel.fit(space, points, values, self.centre, self.lengths)
        return replace(model, error=np.hypot(model.error, deviations.mean(axis=0)))

    def _fit(self, near: Rows) -> LocalModel:
        return self.landscape.fit_exactly(self._nearest(near), self.centre, self.lengths)

    def _nearest(self, near: Rows) -> Rows:
        enough = neighbourhood_size(len(self.point))
        # Far designs with huge values would swamp the small differences that matter here.
        local = (np.abs((self.archive.points[near] - self.centre) / self.lengths).max(axis=1) <= 2).sum()
        return np.union1d(near[: np.clip(local, enough, max(enough, MODEL_ROWS))], [self.row])

    def _losses(self, values: Floats) -> Floats:
        """How much worse than the design each objective is, in tolerances."""
        return (values - self.values)[:, : len(self.tolerance)] / self.tolerance

    def _worst_loss(self, rows: Rows) -> Floats:
        return self._losses(self.landscape.values(rows)).max(axis=1)

    def _roughness(self, model: LocalModel) -> float:
        return float((model.error[: len(self.tolerance)] / self.tolerance).max())

    def _is_smoother(self, model: LocalModel, other: LocalModel) -> bool:
        enough = len(model.knots) > len(self.point) + 2
        return enough and self._roughness(model) < MUCH_SMOOTHER * self._roughness(other)
