"""Allowed designs that a random point seldom or never is: those that need some variable exactly on a bound.

`vacuum <= 100 * (dryer == vac)` allows the oven only on the face of the cube where the vacuum is 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.sampling import Violation

PROBES = 1000
HAIR, SHORT = 1e-7, 1e-3


@dataclass(frozen=True, eq=False)
class Faces:
    """Each is an axis and one of its ends, 0 or 1."""

    axes: Rows
    ends: Floats

    def __len__(self) -> int:
        return len(self.axes)

    def repaired(self, violation: Violation, points: Floats) -> Floats:
        """The points moved onto each face, the nearest first, that lessens their violation."""
        points, rows, current = points.copy(), np.arange(len(points)), violation(points)
        for face in np.argsort(np.abs(points[:, self.axes] - self.ends), axis=1).T:
            if not current.any():
                break
            moved = points.copy()
            moved[rows, self.axes[face]] = self.ends[face]
            better = (proposed := violation(moved)) < current
            points[better], current[better] = moved[better], proposed[better]
        return points

    def pinned(self, box: Box, margins: Callable[[Floats], Floats], point: Floats) -> Box:
        """The box, flat on each face that the point cannot leave."""
        lower, upper = box.lower.copy(), box.upper.copy()
        for axis, end in zip(self.axes, self.ends, strict=True):
            if point[axis] == end:
                moved = np.where(np.arange(len(point)) == axis, abs(end - HAIR), point)
                here, beside = margins(np.array([point, moved]))
                if ((beside < 0) | (beside <= here - 1)).any():  # a count changes by 1
                    lower[axis] = upper[axis] = end
        return Box(lower, upper)


def thin_sides(margins: Callable[[Floats], Floats], real: Mask) -> Mask:
    """For both ends of each `real` axis: whether a margin holds there, and fails a hair's breadth away."""
    rng, thin = np.random.default_rng(0), np.zeros((2, len(real)), dtype=bool)
    points = rng.random((PROBES, len(real)))
    on_bound = real & (rng.random(points.shape) < rng.random((PROBES, 1)))
    points = np.where(on_bound, rng.random(points.shape) < rng.random((PROBES, 1)), points)
    inward, holds = np.clip(points, HAIR, 1 - HAIR), margins(points) >= 0
    holds &= margins(inward) < 0
    # A corner of a roomy part, such as a mixture of one ingredient, has allowed designs a short step away.
    for axis, step in product(np.flatnonzero(real), (-SHORT, SHORT)):
        if (rows := holds.any(axis=1)).any():
            holds[rows] &= margins(np.clip(inward[rows] + step * (np.arange(len(real)) == axis), HAIR, 1 - HAIR)) < 0
    points, inward, holds, on_bound = (table[holds.any(axis=1)] for table in (points, inward, holds, on_bound))
    for axis in np.flatnonzero(on_bound.any(axis=0)):
        breaks = (holds & (margins(np.where(np.arange(len(real)) == axis, inward, points)) < 0)).any(axis=1)
        thin[points[breaks & on_bound[:, axis], axis].astype(int), axis] = True
    return thin
