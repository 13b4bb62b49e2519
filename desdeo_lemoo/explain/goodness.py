"""What makes a design good: it is feasible, and within the tolerance of the solution in every objective."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.models.smoothing import SmoothedLandscape
from desdeo_lemoo.preferences.fitness import WorstLoss
from desdeo_lemoo.preferences.goal import Goal

NOISE_ALLOWED = 3
"""Standard deviations that a noisy run may lose on top of the tolerance."""


@dataclass(frozen=True, eq=False)
class Goodness:
    """`objectives` are the solution's. They and the `tolerance` are in the user's units."""

    archive: Archive
    scale: Scale
    objectives: Floats
    tolerance: Floats

    @classmethod
    def beside(cls, archive: Archive, scale: Scale, solution: int, tolerance: Floats) -> "Goodness":
        """With noise, good is said of a run. The limits are fixed now, and later runs do not move them."""
        return cls(archive, scale, archive.mean_objectives(solution), tolerance + NOISE_ALLOWED * archive.noise)

    def __call__(self, rows: Rows) -> Mask:
        """Which of the archive's rows are good."""
        return self.archive.feasible(rows) & (self.losses(rows) <= self.tolerance).all(axis=1)

    def losses(self, rows: Rows) -> Floats:
        return self.scale.sign * (self.archive.objectives[rows] - self.objectives)

    def covering(self, other: "Goodness") -> "Goodness":
        """With the tolerance raised as far as it takes for all that is good by `other` to be good by this."""
        needed = self.scale.sign * (other.objectives - self.objectives) + other.tolerance
        return replace(self, tolerance=np.maximum(self.tolerance, needed))

    @cached_property
    def fitness(self) -> WorstLoss:
        return WorstLoss(self.scale.normalise(self.objectives), self.tolerance / self.scale.range)

    @cached_property
    def goal(self) -> Goal:
        """Puts the designs with the most room to spare first."""
        return Goal(self.archive, self.scale, self.fitness)

    @cached_property
    def landscape(self) -> SmoothedLandscape:
        return SmoothedLandscape(self.goal)
