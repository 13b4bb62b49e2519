"""The box around a solution in which designs stay good, and what was found by testing it."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive

GOOD_SHARE = 0.95
CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Region:
    """In the user's units. When `certified`, at least 95% of its designs are good, at 95% confidence."""

    lower: Floats
    upper: Floats
    tolerance: Floats
    """How much of each objective a good design may lose."""
    status: tuple[str, ...]
    """Per variable: fixed, free, at lower limit, at upper limit, tight or loose."""
    lower_stop: tuple[str, ...]
    """Per variable: the objective or constraint that stops the bound, by the local models."""
    upper_stop: tuple[str, ...]
    objective_lower: Floats
    """The range that each objective took in the test."""
    objective_upper: Floats
    certified: bool = False
    reason: str = ""
    """Why it is not certified."""
    samples: int = 0
    share_good: float | None = None
    lower_bound: float | None = None
    """Clopper-Pearson, at the part of the error allowance that this test was given."""

    def contains(self, designs: Floats) -> Mask:
        return Box(self.lower, self.upper).contains(np.asarray(designs, float))


def is_good(archive: Archive, scale: Scale, rows: Rows, solution: int, tolerance: Floats) -> Mask:
    """Feasible, and no worse than the solution by more than the tolerance in any objective."""
    loss = scale.sign * (archive.objectives[rows] - archive.objectives[solution])
    return archive.feasible(rows) & (loss <= tolerance).all(axis=1)
