"""A range of wanted values for each objective."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import HighestPlane
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation
from desdeo_lemoo.preferences.reading import per_objective

LEAST_WIDTH = 1e-3
"""In ranges. Narrower ones would give an objective all the weight."""


@dataclass(frozen=True, eq=False)
class PreferredRanges(Preference):
    """Two values for each objective, as rows or as a dict by name.

    The answer gets as far as it can from the ranges' worse ends toward their better ends. They are wishes, so it may
    lie outside them; `Bounds` gives hard limits.
    """

    ranges: Any

    kind = "preferred ranges"
    title = "Preferred ranges"
    prompt = "Give a row for each objective, with the lower and the upper end of the values that you prefer."
    asked_by = "bound_preference"

    def rows(self, situation: Situation) -> Floats:
        """The lower ends, then the upper ones."""
        scale = situation.scale
        pairs = per_objective(self.ranges, scale, self.kind)
        for name, pair in zip(scale.names, pairs, strict=True):
            if np.array(pair, dtype=object).shape != (2,):
                raise InputError(f"The preferred range for {name!r} must be two numbers, not {pair!r}.")
        return np.sort([scale.point(ends, "preferred range") for ends in zip(*pairs, strict=True)], axis=0)

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        aspiration, reservation = np.sort(scale.normalise(rows), axis=0)
        width = np.maximum(reservation - aspiration, LEAST_WIDTH)

        def interest(front: Floats) -> RegionOfInterest:
            """The ranges' box, moved along its diagonal if the front does not cross it."""
            crossing = ((front - reservation) / width).max(axis=1).min()
            corner = reservation + (0 if -1 < crossing < 0 else crossing + 0.5) * width
            return RegionOfInterest(corner[None], corner - width)

        return Aim(HighestPlane.achievement(reservation, width), interest)

    @staticmethod
    def columns(rows: Floats) -> dict[str, Floats]:
        return {"Preferred from": rows[0], "Preferred to": rows[1]}
