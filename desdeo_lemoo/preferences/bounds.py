"""Values that the objectives must not pass."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import Values
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.limits import Limit
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation
from desdeo_lemoo.preferences.reading import optional_numbers, per_objective
from desdeo_lemoo.preferences.reference_point import ReferencePoint, reference_row


@dataclass(frozen=True, eq=False, kw_only=True)
class Bounds(Preference):
    """Hard limits, as in `Bounds(upper={"mass": 1670})`. In a list, None is no limit.

    Within them, the answer is the best design for `point`, or else for the last reference point, or else a balanced
    one. If no design is found that meets them, the answer says so and comes as close as it can.
    """

    lower: Values | None = None
    upper: Values | None = None
    point: Values | None = None

    kind = "bounds"
    title = "Bounds"
    prompt = "Give a row for each objective, with its lower and its upper limit. None is no limit."
    asked_by = "bound_preference"
    has_limits = True

    @classmethod
    def from_values(cls, values: Any) -> "Bounds":
        try:
            pairs = values.items() if isinstance(values, Mapping) else enumerate(values)
            ends = [(key, lower, upper) for key, (lower, upper) in pairs]
        except (TypeError, ValueError):
            raise InputError(f"{cls.prompt} Got {values!r}.") from None
        return cls(lower={key: end for key, end, _ in ends}, upper={key: end for key, _, end in ends})

    def rows(self, situation: Situation) -> Floats:
        """The reference point, the lower limits and the upper limits."""
        scale = situation.scale
        lower, upper = (
            optional_numbers(per_objective({} if given is None else given, scale, f"{side}s"), scale, side)
            for given, side in ((self.lower, "lower bound"), (self.upper, "upper bound"))
        )
        for i in np.flatnonzero((lower > upper) | np.isposinf(lower) | np.isneginf(upper)):
            raise InputError(f"No value of {scale.names[i]!r} lies within its bounds: the lower is above the upper.")
        limits = np.where(np.isinf([lower, upper]), np.nan, [lower, upper])
        return np.vstack([reference_row(self.point, situation), limits])

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        limits = tuple(
            Limit.on(scale, i, rows[1 + side, i], bool(side)) for side, i in np.argwhere(~np.isnan(rows[1:]))
        )
        return replace(ReferencePoint.aim(rows, scale), limits=limits)

    @staticmethod
    def columns(rows: Floats) -> dict[str, Floats]:
        return {"At least": rows[1], "At most": rows[2]}

    reference = staticmethod(ReferencePoint.reference)
