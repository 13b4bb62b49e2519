"""Where the barriers near a design lie: the failures, flat penalties and jumps that no smooth model can show."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.models.planes import separating_planes, widest_gap
from desdeo_lemoo.models.thresholds import Thresholds, thresholds_around

# All tuned. Distances are in the lengths that `Barriers.learn` is given.
PLANE_REACH = 3
"""The nearest designs give planes only if a blocked one is this close."""
MOST_BLOCKED = 40
"""Blocked designs that the planes are fitted to."""
LEAST_WITNESSES, WITNESSES_PER_AXIS = 24, 5
"""One plane can part about two designs per axis by chance (Cover 1965), and hardly ever this many."""


@dataclass(frozen=True, eq=False)
class Barriers:
    """Thresholds bound the single variables that are to blame, and planes cut off what those cannot state."""

    clear: Rows
    """The designs on the centre's side of every barrier."""
    blocked: Rows
    thresholds: Thresholds
    planes: Floats
    """Rows (normal, offset) in the unit cube: 1 at the nearest clear designs, and -1 at the nearest blocked ones."""

    @classmethod
    def learn(
        cls,
        points: Floats,
        rows: Rows,
        clear: Mask,
        lengths: Floats | float,
        *,
        with_thresholds: bool = True,
        near: float = 0.0,
        spaced: Mask | None = None,
    ) -> "Barriers":
        """Around the first of `rows`, which are positions in `points`. `lengths` scales each axis.

        All designs within `near` count as near. The planes follow the `spaced` rows, or else the nearest.
        """
        points, size = points[rows], points.shape[1]
        thresholds, planes = Thresholds.none(size), np.empty((0, size + 1))
        if clear.all():
            return cls(rows, rows[:0], thresholds, planes)

        offset = (points - points[0]) / lengths
        distance = np.abs(offset).max(axis=1)
        order = np.argsort(distance, kind="stable")
        if with_thresholds:
            thresholds = thresholds_around(points[order], clear[order], int((distance < near).sum()))
        order = order[~thresholds.explain(points[order])]
        order = order[: 8 * size + 8] if spaced is None else order[spaced[order] | (order == 0)]
        inside, outside = order[clear[order]], order[~clear[order]]
        if spaced is not None or (distance[outside] < PLANE_REACH).any():
            planes = separating_planes(offset[inside], offset[outside[:MOST_BLOCKED]])
            normals = planes[:, :-1] / lengths
            planes = np.column_stack([normals, planes[:, -1] - normals @ points[0]])
        return cls(rows[clear], rows[~clear], thresholds, planes)

    def scattered(self, points: Floats) -> float:
        """The share of the nearest designs that are blocked for no reason that a threshold or one plane can state.

        Enough planes can wall in any design, so they do not show that the space inside is clear.
        """
        rows = np.concatenate([self.clear, self.blocked[~self.thresholds.explain(points[self.blocked])]])
        offset, count = points[rows] - points[rows[0]], max(LEAST_WITNESSES, WITNESSES_PER_AXIS * points.shape[1])
        near = np.argsort(np.linalg.norm(offset, axis=1))[:count]
        offset, clear = offset[near] / (np.abs(offset[near]).max() or 1), near < len(self.clear)
        if clear.all() or (len(near) == count and widest_gap(offset[clear], offset[~clear]) is not None):
            return 0.0
        return float(1 - clear.mean())

    def stop(self, points: Floats) -> Mask:
        """Which points are as far beyond a barrier as a design that it has blocked."""
        return self.thresholds.explain(points) | (self.clearance(points) <= -1).any(axis=1)

    def clearance(self, points: Floats) -> Floats:
        """One column per plane, positive on the clear side."""
        return points @ self.planes[:, :-1].T + self.planes[:, -1]
