"""The values that the decision maker hopes for."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.inputs import Values
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation


@dataclass(frozen=True, eq=False)
class ReferencePoint(Preference):
    """The value that you hope for in each objective. A plain list or dict means the same."""

    point: Values

    kind = "reference"
    title = "Reference point"
    prompt = "Give a reference point: the value you hope for in each objective."

    def rows(self, situation: Situation) -> Floats:
        return situation.scale.point(self.point)[None]

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        """Toward the first row, or toward the ideal if that holds no point."""
        achievement = Achievement.toward(scale.ideal if np.isnan(rows[0]).any() else rows[0], scale)
        return Aim(achievement, partial(RegionOfInterest.around, achievement.reference[None]))

    @staticmethod
    def reference(rows: Floats) -> Floats | None:
        return None if np.isnan(rows[0]).any() else rows[0]


def reference_row(given: Values | None, situation: Situation) -> Floats:
    """For a preference that narrows the search down: the point given, or else the last one, or else NaN."""
    if given is not None:
        return situation.scale.point(given)
    return np.full(len(situation.scale.names), np.nan) if situation.reference is None else situation.reference
