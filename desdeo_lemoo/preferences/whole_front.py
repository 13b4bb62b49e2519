"""No preference yet."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation


@dataclass(frozen=True)
class WholeFront(Preference):
    """A balanced design, and solutions from all over the Pareto front to choose among."""

    kind = "whole front"
    picks_solutions = True

    def rows(self, situation: Situation) -> Floats:
        return np.full((1, len(situation.scale.names)), np.nan)

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        return Aim(Achievement.toward(scale.ideal, scale), RegionOfInterest.whole)
