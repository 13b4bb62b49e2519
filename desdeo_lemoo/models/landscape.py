"""The one owner of what is known about the function: which designs can be trusted, and the models fitted to them."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.models.composed import ComposedModel, ComposedProcess, Composition, LocalModel, Process
from desdeo_lemoo.models.discontinuities import jump_height, penalty_level
from desdeo_lemoo.models.features import Features
from desdeo_lemoo.models.gaussian.process import GaussianProcess
from desdeo_lemoo.models.gaussian.tuning import Tuning
from desdeo_lemoo.models.local_model import ResponseModel, neighbourhood_size, neighbours
from desdeo_lemoo.models.model import Outputs
from desdeo_lemoo.models.thresholds import Thresholds

LEAST_FITNESS_JUMP = 0.01  # tuned
"""Smaller steps, as a share of the fitness's range, are left for the models to smooth out like noise."""
MOST_DESIGNS = 200
"""A Gaussian process sees no more designs than this, since its cost grows with their cube."""
MOST_AXES, MOST_OUTPUTS = 40, 40
"""Beyond these, Gaussian processes cost too much time, and the cheap local models work alone."""
LEAST_DESIGNS = 3
MOST_PARTIAL = 100
MOST_COMPARED = 1500
"""Designs that are compared with each other to spread a selection out."""
VOTE_POWER = 6  # tuned
"""A design's say in whether a point works falls with this power of their distance."""


class Landscape:
    """A design is *trusted* if it neither failed nor got a flat penalty.

    It is *clear* of a centre's barriers if, besides, no jump lies between the two. Only such designs suit a smooth
    model. `Barriers` says where the others begin, and `Neighbourhood` models a whole box around a design.
    """

    def __init__(self, outputs: Outputs, earlier: "Landscape | None" = None) -> None:
        """`earlier` is the landscape of another goal in the same step. Its Gaussian processes are not tuned anew."""
        self._tunings: dict[str, Tuning] = defaultdict(Tuning) if earlier is None else earlier._tunings
        self.outputs, self.archive = outputs, outputs.archive
        self.features = Features(self.archive.space)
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

    def fit(self, rows: Rows, centre: Floats, spacing: float, lengths: Floats | float = 1.0) -> LocalModel:
        """A local model of those `rows` that are nearest to `centre` and about `spacing` apart or more.

        `lengths` says how far on each axis counts as the same distance.
        """
        rows = rows[self.archive.succeeded(rows)]
        offsets = self.features.around(centre, lengths)(self.archive.points[rows])
        near = neighbours(offsets, np.zeros(offsets.shape[1]), spacing, neighbourhood_size(len(centre)))
        return self.fit_exactly(rows[near], centre, lengths)

    def fit_exactly(self, rows: Rows, centre: Floats, lengths: Floats | float = 1.0) -> LocalModel:
        """A local model of all these rows."""
        archive, values = self.archive, self.values(rows)
        signs = np.where(np.arange(values.shape[1]) < archive.objective_count, 1.0, -1.0)
        if (composition := Composition.giving(values, signs, archive, rows, self.outputs.read)) is None:
            return ResponseModel.fit(archive.space, archive.points[rows], values, centre, lengths)
        inner = ResponseModel.fit(archive.space, archive.points[rows], archive.measured(rows), centre, lengths)
        return ComposedModel(inner, composition, centre, np.ptp(values, axis=0))

    def gaussian_process(self, rows: Rows | None = None, purpose: str = "whole") -> Process:
        """A model of `values` that knows its doubt, fitted to `rows`, or else to designs from the whole space.

        Fits with the same `purpose` start from each other's hyperparameters.
        """
        rows = self._representative() if rows is None else rows
        objectives, constraints = self.outputs.objectives(rows), self.outputs.constraints(rows)
        return self._process(
            rows,
            objectives,
            constraints,
            np.ones(objectives.shape[1]),
            purpose,
            self.outputs.partial,
            self.outputs.read,
        )

    @property
    def suits_gaussian_processes(self) -> bool:
        outputs = self.archive.objective_count + (self.archive.constraint_count or 0)
        return 0 < self.archive.space.dimension <= MOST_AXES and outputs <= MOST_OUTPUTS

    def affordable_process(self, keep: int) -> Process | None:
        """That of the whole space, unless it would cost too much time or the designs are too few."""
        rows = self.archive.rows[self.trusted(self.archive.rows, keep)]
        return self.gaussian_process() if self.suits_gaussian_processes and len(rows) >= LEAST_DESIGNS else None

    def posterior(self) -> Process:
        """The Gaussian process of the whole space, for the archive's objectives and constraints in their own units."""
        rows, archive = self._representative(), self.archive
        objectives, constraints = archive.objectives[rows], archive.constraints[rows]
        return self._process(
            rows, objectives, constraints, self.outputs.scale.sign, "whole", archive.partial_results, np.asarray
        )

    def chance_to_work(self, points: Floats, rows: Rows, keep: int) -> Floats:
        """A rough chance that each point gives a trusted result, by a vote of these designs."""
        trusted = self.trusted(rows := self.archive.counted(rows), keep)
        if trusted.all():
            return np.ones(len(points))
        distance = cdist(self.features(points), self.features(self.archive.points[rows])) + 1e-12
        votes = (distance.min(axis=1, keepdims=True) / distance) ** VOTE_POWER
        return votes @ trusted / votes.sum(axis=1)

    def nearest(self, rows: Rows, centre: Floats, count: int) -> Rows:
        distance = cdist(self.features(centre[None]), self.features(self.archive.points[rows]))[0]
        return rows[np.argsort(distance, kind="stable")[:count]]

    def spaced(self, rows: Rows, spacing: float) -> Rows:
        """The rows that have no earlier one of the result within `spacing` on every axis."""
        features = self.features(self.archive.points[rows])
        crowded, kept = cdist(features, features, "chebyshev") < spacing, np.ones(len(rows), dtype=bool)
        for i in range(len(rows)):
            if kept[i]:
                kept[i + 1 :] &= ~crowded[i, i + 1 :]
        return rows[kept]

    def _representative(self) -> Rows:
        """All trusted designs. Of too many, the best, and then each time the farthest from those taken."""
        rows = self.archive.rows
        # The best of noisy results are the lucky ones. The latest lie in the same place, and are a fair sample.
        rows = rows[::-1] if self.archive.noisy else rows[np.lexsort(self.outputs.scores(rows)[::-1])]
        rows = rows[self.trusted(rows, keep=rows[0])]
        if len(rows) <= MOST_DESIGNS:
            return rows
        best = MOST_DESIGNS * (3 if self.archive.noisy else 1) // 4
        rows = np.append(rows[:best], rows[best :: len(rows) // MOST_COMPARED + 1])
        features, taken = self.features(self.archive.points[rows]), list(range(best))
        distance = cdist(features[:best], features).min(axis=0)
        while len(taken) < MOST_DESIGNS:
            distance[taken] = -1
            taken.append(int(distance.argmax()))
            distance = np.minimum(distance, cdist(features[taken[-1:]], features)[0])
        return rows[taken]

    def _process(
        self,
        rows: Rows,
        objectives: Floats,
        constraints: Floats,
        signs: Floats,
        purpose: str,
        partial: Callable[[], tuple[Floats, Floats]],
        read: Callable[[Floats], Floats],
    ) -> Process:
        """`read` turns the archive's columns into these."""
        archive, values = self.archive, np.hstack([objectives, constraints])
        is_objective = np.arange(values.shape[1]) < len(signs)
        signs = np.append(signs, -np.ones(constraints.shape[1]))  # a constraint's long tail is its violations
        composition = Composition.giving(values, signs, archive, rows, read)
        if composition is None or (formulas := archive.formulas) is None:
            return self._fitted_process(rows, values, signs, is_objective, purpose, partial)
        outputs, directions = archive.measured(rows), formulas.directions(self.outputs.scale.sign)
        inner = self._fitted_process(
            rows,
            outputs,
            directions,
            formulas.in_objectives,
            f"{purpose} outputs",
            lambda: archive.partial_results(True),
            archive.errors(rows),
        )
        return ComposedProcess(inner, composition, archive.points[rows], outputs, signs)

    def _fitted_process(
        self,
        rows: Rows,
        outputs: Floats,
        signs: Floats,
        may_be_noisy: Mask,
        purpose: str,
        partial: Callable[[], tuple[Floats, Floats]],
        errors: Floats | None = None,
    ) -> GaussianProcess:
        """The `partial` results nearest to the first row come after the rows."""
        archive, points = self.archive, self.archive.points[rows]
        if archive.partial:
            more, values = partial()
            near = np.argsort(cdist(points[:1], more)[0], kind="stable")[:MOST_PARTIAL]
            points, outputs = np.vstack([points, more[near]]), np.vstack([outputs, values[near]])
            rows = np.append(rows, -1 - near)
            errors = None if errors is None else np.vstack([errors, np.nan * values[near]])
        return self._tunings[purpose].fit(
            archive.space, rows, points, outputs, signs, archive.noisy & may_be_noisy, errors
        )

    def _fitness_rises(self, centre: int, rows: Rows) -> Floats:
        fitness = self.outputs.scores(np.append(centre, rows))[1]
        return (fitness[1:] - fitness[0]) / self.outputs.unit
