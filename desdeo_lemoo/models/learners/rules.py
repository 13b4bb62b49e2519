"""Rules: boxes that a learner finds around good designs, with their measured quality."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box

RuleLearner = Callable[[Floats, Mask, np.random.Generator], Iterable[Box]]
"""(points in the unit cube, which of them are good, a generator) to boxes around the good ones."""

MIN_PRECISION = 0.1  # section 4.1.2 of the XLEMOO paper


@dataclass(frozen=True, eq=False)
class ScoredBox:
    box: Box
    precision: float
    """The share of the designs in the box that are good."""
    recall: float
    """The share of the good designs that are in the box."""
    support: int
    """The number of designs in the box."""

    @classmethod
    def measured(cls, box: Box, points: Floats, good: Mask) -> "ScoredBox":
        inside = box.contains(points)
        hits, support = int((inside & good).sum()), int(inside.sum())
        return cls(box, hits / max(support, 1), hits / max(int(good.sum()), 1), support)

    @property
    def conditions(self) -> int:
        return int(np.isfinite(self.box.lower).sum() + np.isfinite(self.box.upper).sum())


def learn_rules(learner: RuleLearner, points: Floats, good: Mask, rng: np.random.Generator) -> list[ScoredBox]:
    """The learner's distinct rules, most precise first, in an order that no hash seed changes."""
    if good.all() or not good.any() or points.shape[1] == 0:
        return []
    boxes = {(*box.lower, *box.upper): box for box in learner(points, good, rng)}
    rules = [ScoredBox.measured(boxes[key], points, good) for key in sorted(boxes)]
    useful = [rule for rule in rules if rule.conditions and rule.precision >= MIN_PRECISION]
    return sorted(useful, key=lambda rule: (-rule.precision, -rule.recall, rule.conditions))
