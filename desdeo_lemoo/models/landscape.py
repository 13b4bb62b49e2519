"""The one owner of what is known about the function: which designs can be trusted, and the models fitted to them."""

from collections.abc import Callable

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.models.discontinuities import jump_height, penalty_level
from desdeo_lemoo.models.local_model import ResponseModel, neighbourhood_size, neighbours
from desdeo_lemoo.models.model import Outputs
from desdeo_lemoo.models.thresholds import Thresholds

LEAST_FITNESS_JUMP = 0.01  # tuned
"""Smaller steps, as a share of the fitness's range, are left for the models to smooth out like noise."""


class Landscape:
    """A design is *trusted* if it neither failed nor got a flat penalty.

    It is *clear* of a centre's barriers if, besides, no jump lies between the two. Only such designs suit a smooth
    model. `Barriers` says where the others begin, and `Neighbourhood` models a whole box around a design.
    """

    def __init__(self, outputs: Outputs) -> None:
        self.outputs, self.archive = outputs, outputs.archive
        self.penalty_level = np.inf
        """A normalised objective this high is a penalty."""

    def values(self, rows: Rows) -> Floats:
        """What the models predict: the normalised objectives, then the constraints."""
        return np.hstack([self.outputs.objectives(rows), self.outputs.constraints(rows)])

    def find_penalties(self, rows: Rows) -> None:
        """Judge from these designs, which should be spread out: a crowd of equal values is no evidence."""
        self.penalty_level = penalty_level(self.outputs.objectives(rows[self.archive.succeeded(rows)]).max(axis=1))

    def trusted(self, rows: Rows, keep: int) -> Mask:
        """Which rows neither failed nor got a penalty. The values of row `keep` are never taken for a penalty."""
        trusted = self.archive.succeeded(rows)
        if self.penalty_level < np.inf:
            worked = rows[trusted]
            trusted[trusted] = (self.outputs.objectives(worked).max(axis=1) < self.penalty_level) | (worked == keep)
        return trusted

    def clear_of_barriers(self, centre: int, rows: Rows, jump: float) -> Mask:
        """Which rows are trusted, and less than halfway up a `jump` in the fitness from the centre."""
        clear = self.trusted(rows, keep=centre)
        if jump < np.inf:
            clear &= self._fitness_rises(centre, rows) < jump / 2
        return clear | (rows == centre)

    def fitness_jump(self, centre: int, rows: Rows) -> float:
        """The lowest jump in the fitness beside the centre, as a share of its range; infinite if there is none."""
        if self.outputs.scores(np.array([centre]))[0][0] > 0:  # the way to feasible designs may lead up a jump
            return np.inf
        return self.lowest_jump(centre, rows, lambda near: self._fitness_rises(centre, near), LEAST_FITNESS_JUMP)

    def lowest_jump(
        self,
        centre: int,
        rows: Rows,
        rise: Callable[[Rows], Floats],
        least: float,
        *,
        units: Floats | float = 1.0,
        widenings: int = 0,
    ) -> float:
        """The lowest `rise` above `least`, from the centre to a neighbour, that no slope explains; else infinite.

        `units` brings the objectives to the scale of `rise`. Each widening also tries three times the neighbours.
        """
        size = self.archive.space.dimension
        counts = (3 * size + 6) * 3 ** np.arange(widenings + 1)
        distance = np.linalg.norm(self.archive.points[rows] - self.archive.points[centre], axis=1)
        near = np.flatnonzero(self.trusted(rows, keep=centre) & (distance > 0))
        near = near[np.argsort(distance[near])[: counts[-1]]]
        objectives = self.outputs.objectives(np.append(centre, rows[near]))
        rises, changes = rise(rows[near]), (np.abs(objectives[1:] - objectives[0]) / units).max(axis=1)
        return min(jump_height(rises[:k], changes[:k], distance[near[:k]], size // 2 + 3, least) for k in counts)

    def thresholds(self, rows: Rows, keep: int) -> Thresholds:
        """Limits on single variables, anywhere in the space, beyond which none of these designs is trusted."""
        points, trusted = self.archive.points[rows], self.trusted(rows, keep)
        if not trusted.any():
            return Thresholds.none(points.shape[1])
        return Thresholds.learn(points[trusted], points[~trusted])

    def fit(self, rows: Rows, centre: Floats, spacing: float, lengths: Floats | float = 1.0) -> ResponseModel:
        """A local model of those `rows` that are nearest to `centre` and about `spacing` apart or more.

        `lengths` says how far on each axis counts as the same distance.
        """
        rows = rows[self.archive.succeeded(rows)]
        points = self.archive.points[rows]
        near = neighbours(points / lengths, centre / lengths, spacing, neighbourhood_size(len(centre)))
        return self.fit_exactly(rows[near], centre, lengths)

    def fit_exactly(self, rows: Rows, centre: Floats, lengths: Floats | float = 1.0) -> ResponseModel:
        """A local model of all these rows."""
        return ResponseModel.fit(self.archive.points[rows], self.values(rows), centre, lengths)

    def _fitness_rises(self, centre: int, rows: Rows) -> Floats:
        fitness = self.outputs.scores(np.append(centre, rows))[1]
        return (fitness[1:] - fitness[0]) / self.outputs.unit
