"""The coordinates that every model works in: catalogues at their true spacing, and choices without an order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.space import Space

CHOICE_DISTANCE = 0.7  # tuned
"""Any two values of a choice are this far apart, where a real variable's bounds are 1 apart."""
DIFFERENCE_STEP = 2.0**-24


@dataclass(frozen=True, eq=False)
class Features:
    """One feature for each ordered axis of the cube, and then one for each value of each choice."""

    space: Space
    origin: Floats | float = 0.0
    unit: Floats | float = 1.0

    @cached_property
    def ordered(self) -> Rows:
        return np.flatnonzero(~self.space.unordered)

    @cached_property
    def axes(self) -> Rows:
        """The axis of the cube that each feature belongs to."""
        choices = np.flatnonzero(self.space.unordered)
        return np.append(self.ordered, np.repeat(choices, np.rint(1 / self.space.cell[choices]).astype(int)))

    def centred(self, points: Floats) -> "Features":
        """Give the points a mean of zero and a range of about one, so that one prior suits any part of the cube."""
        plain = Features(self.space)(points)
        extent = np.ptp(plain[:, : len(self.ordered)], axis=0).max(initial=0) or 1.0
        return replace(self, origin=plain.mean(axis=0), unit=np.where(self.space.unordered[self.axes], 1.0, extent))

    def around(self, centre: Floats, lengths: Floats | float) -> "Features":
        """Put the centre at zero, and count each axis in its length."""
        unit = np.broadcast_to(lengths, centre.shape)[self.axes]
        return replace(self, origin=Features(self.space)(centre[None])[0], unit=unit)

    def __call__(self, points: Floats) -> Floats:
        features = self.space.positions(points)
        if len(self.ordered) < self.space.dimension:
            axes = self.axes[len(self.ordered) :]
            values = np.arange(len(axes)) - np.searchsorted(axes, axes)
            chosen = np.clip(points[:, axes], 0, 1 - 1e-12) // self.space.cell[axes] == values
            features = np.hstack([features[:, self.ordered], chosen * CHOICE_DISTANCE / np.sqrt(2)])
        return (features - self.origin) / self.unit

    def along_axes(self, gradients: Floats, points: Floats) -> Floats:
        """Gradients by feature at these points, as gradients by axis of the cube. A choice has no slope."""
        space = self.space
        slopes = np.zeros((len(gradients), space.dimension))
        slopes[:, self.ordered] = (gradients / self.unit)[:, : len(self.ordered)]
        if space.stand_ins:  # one axis then moves another variable too
            moved = space.positions(points[:, None] + DIFFERENCE_STEP * np.eye(space.dimension))
            return ((moved - space.positions(points)[:, None]) @ slopes[..., None])[..., 0] / DIFFERENCE_STEP
        if space.cell.any() or space.has_gaps:
            slopes *= (space.positions(points + DIFFERENCE_STEP) - space.positions(points)) / DIFFERENCE_STEP
        return slopes
