"""The part of the Pareto front that a set of solutions should cover."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask

WIDTH = 0.2
"""How far behind the best design the region reaches, in ranges. RVEA focuses its vectors by the same share."""
BEYOND_NADIR = 0.1
"""With this margin the ends of the front add to the hypervolume, as is usual."""


@dataclass(frozen=True, eq=False)
class RegionOfInterest:
    """Normalised objectives that are no worse than one of the `corners`, and no better than `floor`."""

    corners: Floats
    floor: Floats | float = -np.inf

    @classmethod
    def around(cls, references: Floats, front: Floats) -> "RegionOfInterest":
        """The designs whose achievement value, for one of these points, is within `WIDTH` of the best."""
        levels = [(front - reference).max(axis=1).min() for reference in references]
        return cls(references + np.array(levels)[:, None] + WIDTH)

    @classmethod
    def whole(cls, front: Floats) -> "RegionOfInterest":
        return cls(np.maximum(front.min(axis=0), 1)[None] + BEYOND_NADIR)

    def excess(self, objectives: Floats) -> Floats:
        """How far outside each design lies; at most 0 inside."""
        behind = np.min([(objectives - corner).max(axis=1) for corner in self.corners], axis=0)
        return np.maximum(behind, (self.floor - objectives).max(axis=1))

    def contains(self, objectives: Floats) -> Mask:
        return self.excess(objectives) <= 0
