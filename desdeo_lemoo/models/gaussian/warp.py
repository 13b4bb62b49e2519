"""Box and Cox's power transform, which lets one Gaussian process fit an output that spans decades."""

from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox1p

from desdeo_lemoo.core.arrays import Floats

KNEE = 0.5
"""Below this share of the shift the transform goes on in a straight line, so that it has no floor."""
LARGEST_LOG = 60.0
"""Keeps the inverse finite far outside the data."""


@dataclass(frozen=True, eq=False)
class Warp:
    """Power 1 leaves the output as it is, 0 takes its logarithm and 2 its square. Each field has one value per output.

    The transform acts on 1 + (output - origin) / shift. A negative shift turns a maximised output round.
    """

    origin: Floats
    shift: Floats
    power: Floats

    def __call__(self, outputs: Floats) -> Floats:
        ratio = (outputs - self.origin) / self.shift
        curved = np.maximum(ratio, KNEE - 1)
        return boxcox1p(curved, self.power) + KNEE ** (self.power - 1) * (ratio - curved)

    def of_first(self, count: int) -> "Warp":
        return Warp(self.origin[:count], self.shift[:count], self.power[:count])

    def inverse(self, warped: Floats) -> tuple[Floats, Floats]:
        """The outputs, and their slopes with respect to the warped values."""
        curved = np.maximum(warped, boxcox1p(KNEE - 1, self.power))
        power = np.maximum(self.power, 1e-9)
        logs = np.minimum(np.log1p(power * curved) / power, LARGEST_LOG)
        slopes = np.exp((1 - power) * logs)
        with np.errstate(invalid="ignore"):  # a missing output is NaN, which some builds of NumPy warn of
            rise = np.expm1(logs)
        return self.origin + self.shift * (rise + slopes * (warped - curved)), self.shift * slopes
