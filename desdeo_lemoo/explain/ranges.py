"""The ranges of the XLEMOO paper's Table 2."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.rules import Rule

FROM_POPULATION = -1.0
"""The accuracy that Table 2 gives a limit which no rule states."""


@dataclass(frozen=True, eq=False)
class Ranges:
    lower: Floats
    lower_accuracy: Floats
    upper: Floats
    upper_accuracy: Floats
    population_lower: Floats
    population_upper: Floats

    @classmethod
    def from_rules(
        cls, rules: tuple[Rule, ...], names: tuple[str, ...], solution: Floats, population: Floats
    ) -> "Ranges":
        """Each limit from the most precise rule that states it, and the strictest among equals (section 4.3.1).

        Only rules that cover the solution count, so the ranges hold it and never invert.
        """
        spread = Box.spanning(np.vstack([population, solution]))
        covering = [(rule.precision, box) for rule in rules if (box := rule.box(names)).contains(solution)]

        def limits(side: str, strict: int) -> Floats:
            found = []
            for j, fallback in enumerate(getattr(spread, side)):
                stated = [(p, strict * getattr(box, side)[j]) for p, box in covering]
                accuracy, limit = max((s for s in stated if np.isfinite(s[1])), default=(FROM_POPULATION, 0))
                found.append((fallback if accuracy == FROM_POPULATION else strict * limit, accuracy))
            return np.array(found).T

        (lower, lower_accuracy), (upper, upper_accuracy) = limits("lower", 1), limits("upper", -1)
        return cls(lower, lower_accuracy, upper, upper_accuracy, spread.lower, spread.upper)

    @classmethod
    def of_box(cls, box: Box, precision: float, population: Floats) -> "Ranges":
        """The ranges of one true rule. Limits that are taken from several would make a box that nobody has tested."""
        spread, accuracy = Box.spanning(population), np.full(len(box.lower), precision)
        return cls(box.lower.copy(), accuracy, box.upper.copy(), accuracy.copy(), spread.lower, spread.upper)
