"""Achievement functions with weights, or for only some of the objectives."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.preferences.fitness import Fitness

AUGMENTATION = 1e-4
"""The weight of the objectives' sum, which rules out weakly optimal designs. A solver cannot see a smaller one."""


@dataclass(frozen=True, eq=False)
class HighestPlane(Fitness):
    """The greatest of some linear functions of the objectives."""

    slopes: Floats
    offsets: Floats

    @classmethod
    def achievement(cls, reference: Floats, direction: Floats | float = 1.0) -> "HighestPlane":
        """How far along `direction` a design lies behind the reference point. An objective with NaN is free."""
        counted = ~np.isnan(reference)
        weights = np.ones(len(reference)) / direction
        weights /= weights[counted].min()
        return cls(np.diag(weights)[counted] + AUGMENTATION, -(weights * reference)[counted])

    def __call__(self, objectives: Floats) -> Floats:
        return (objectives @ self.slopes.T + self.offsets).max(axis=1)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        return self.slopes, self.offsets
