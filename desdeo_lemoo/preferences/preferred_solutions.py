"""Solutions that the decision maker likes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.fitness import Achievement, Fitness
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation
from desdeo_lemoo.preferences.reading import solutions_meant

MOST_SHOWN = 3


@dataclass(frozen=True, eq=False)
class _BestOf(Fitness):
    achievements: tuple[Achievement, ...]

    def __call__(self, objectives: Floats) -> Floats:
        return np.min([achievement(objectives) for achievement in self.achievements], axis=0)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        return min(self.achievements, key=lambda achievement: achievement(near[:1])[0]).planes(near)


@dataclass(frozen=True, eq=False)
class PreferredSolutions(Preference):
    """Search around these: indices into `population`, or rows of objectives.

    The answer is the design that improves most on any of them.
    """

    solutions: Any

    kind = "preferred solutions"
    title = "Preferred solutions"
    prompt = "Give the indices, from 0, of the solutions that you prefer."
    asked_by = "preferred_solution_preference"
    needs_answer = picks_solutions = True

    def rows(self, situation: Situation) -> Floats:
        return solutions_meant(self.solutions, situation, "preferred solutions")

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        fitness = _BestOf(tuple(Achievement.toward(row, scale) for row in rows))
        return Aim(fitness, partial(RegionOfInterest.around, scale.normalise(rows)))

    @staticmethod
    def columns(rows: Floats) -> dict[str, Floats]:
        return {f"Preferred ({i + 1} of {len(rows)})": row for i, row in enumerate(rows[:MOST_SHOWN])}
