"""What a search is after: the order that it puts the archive's designs in."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.preferences.fitness import Fitness
from desdeo_lemoo.preferences.limits import Limit, Shortfall, margins


@dataclass(eq=False)
class Goal:
    """Feasible designs by fitness, then infeasible ones by violation, then failed ones."""

    archive: Archive
    scale: Scale
    fitness: Fitness
    ceiling: Floats | None = None
    """Normalised values that the objectives must not exceed; infinite where there is none."""
    _: KW_ONLY
    limits: tuple[Limit, ...] = ()
    """They count as further constraints."""
    reserves: Floats | float = 0.0
    """The margins that the constraints must have."""

    def __post_init__(self) -> None:
        self._known = np.empty((2, 0))  # each row's scores, NaN until they are needed
        self._length, self._witness, self._version = 0, 0, (0, b"")

    @property
    def hard_limits(self) -> tuple[Limit, ...]:
        """Those of the preference, also if the goal is only to come near them."""
        return self.fitness.limits if isinstance(self.fitness, Shortfall) else self.limits

    def objectives(self, rows: Rows) -> Floats:
        """What the fitness is computed from."""
        return self.scale.normalise(self.archive.objectives[rows])

    @cached_property
    def objective_count(self) -> int:
        return self.objectives(NO_ROWS).shape[1]

    def constraints(self, rows: Rows) -> Floats:
        return self._with_own(self.archive.constraints[rows] - self.reserves, self.archive.objectives[rows])

    def partial(self) -> tuple[Floats, Floats]:
        """The points that have only some results, and their objectives and constraints, with NaN for the others."""
        points, values = self.archive.partial_results()
        return points, self.read(values)

    def read(self, values: Floats) -> Floats:
        """Rows of the archive's objectives and constraints, as the goal's."""
        objectives, constraints = np.split(values, [len(self.scale.names)], axis=1)
        return np.hstack([self.scale.normalise(objectives), self._with_own(constraints - self.reserves, objectives)])

    def own_margins(self, objectives: Floats) -> Floats:
        """Those of the limits that the goal adds to the problem's constraints, for normalised objectives."""
        return self._with_own(objectives[:, :0], self.scale.restore(objectives))

    def _with_own(self, constraints: Floats, objectives: Floats) -> Floats:
        """The problem's constraints, and then the goal's."""
        if self.ceiling is not None:
            room = self.ceiling - self.scale.normalise(objectives)
            constraints = np.hstack([constraints, room[:, np.isfinite(self.ceiling)]])
        if self.limits:
            constraints = np.hstack([constraints, margins(self.limits, self.scale.normalise(objectives))])
        return constraints

    def scores(self, rows: Rows) -> tuple[Floats, Floats]:
        """Each design's total violation and fitness; both are infinite if it failed."""
        if self.fitness.depends_on_set:
            return self._score(rows)
        if self._length != len(self.archive) or self._version[0] != self.archive.edits:
            self._follow_archive()
        if len(new := rows[np.isnan(self._known[0, rows])]):
            self._known[:, new] = self._score(new)
        return self._known[0, rows], self._known[1, rows]

    def _follow_archive(self) -> None:
        """Make room for new rows. The first few also set the equalities' tolerance, which changes every score."""
        archive, self._length = self.archive, len(self.archive)
        while self._witness < self._length - 1 and not archive.succeeded(self._witness):
            self._witness += 1
        version = archive.edits, archive.constraints[self._witness : self._witness + 1].tobytes()
        if version != self._version:
            self._known, self._version = self._known[:, :0], version
        if self._known.shape[1] < self._length:
            self._known = np.hstack([self._known, np.full((2, self._length), np.nan)])

    def _score(self, rows: Rows) -> tuple[Floats, Floats]:
        violation, fitness = np.full((2, len(rows)), np.inf)
        worked = self.archive.succeeded(rows)
        if worked.any():
            violation[worked] = np.maximum(-self.constraints(rows[worked]), 0).sum(axis=1)
            fitness[worked] = self.fitness(self.objectives(rows[worked]))
        violation[self.archive.outside(rows)] = np.inf
        return violation, fitness

    def order(self, rows: Rows) -> Rows:
        """The rows, best first. Ties keep their order."""
        violation, fitness = self.scores(rows)
        return rows[np.lexsort((fitness, violation))]

    def best(self) -> int:
        return int(self.order(self.archive.rows)[0])

    def is_met_by(self, row: int) -> bool:
        """Whether the design meets the problem's constraints and the goal's own."""
        return bool(self.scores(np.array([row]))[0][0] == 0)

    def gain(self, old: int, new: int) -> float:
        """How much better `new` is: in units of fitness, or as the share of the violation removed."""
        (was, now), (before, after) = (values.tolist() for values in self.scores(np.array([old, new])))
        if was != now:
            return 1 - now / was if now < was else -1.0
        return 0.0 if before == after else min((before - after) / self.unit, 1e6)

    @cached_property
    def unit(self) -> float:
        """The fitness between ideal and nadir, which makes thresholds independent of its scale."""
        size = self.objective_count
        ideal, nadir = self.fitness(np.array([np.zeros(size), np.ones(size)])).tolist()
        return abs(nadir - ideal) if 0 < abs(nadir - ideal) < np.inf else 1.0
