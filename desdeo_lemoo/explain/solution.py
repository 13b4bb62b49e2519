"""The design that is being explained. Its own tests may find a better one."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.builds.reliability import Reliability, reserves_of
from desdeo_lemoo.explain.design import Design, ShowsDesign
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.claims import Claim
from desdeo_lemoo.preferences.goal import Goal

DRIFT = 0.05  # tuned
"""A claim made beside an earlier solution is kept if that raises the tolerance by no more than this share."""
TIE = 1e-12


def best_design(goal: Goal) -> int:
    """The goal's best. Of designs that its fitness cannot tell apart, one that none of the others dominates."""
    rows = goal.order(goal.archive.rows)
    violation, fitness = goal.scores(rows)
    tied = rows[(violation == violation[0]) & (fitness <= fitness[0] + TIE * goal.unit)]
    return int(tied[goal.objectives(tied).sum(axis=1).argmin()] if len(tied) > 1 and violation[0] == 0 else rows[0])


@dataclass(eq=False)
class Solution(ShowsDesign):
    """`tolerance` is the one that the user set."""

    goal: Goal
    row: int
    tolerance: Floats
    is_free: bool
    reliability: Reliability | None = None

    def __post_init__(self) -> None:
        self.archive, self._is_as_shown = self.goal.archive, False
        self._take(self.row)

    @classmethod
    def as_shown(cls, archive: Archive, scale: Scale, design: Design, tolerance: Floats) -> "Solution":
        """That of an answer. What was good then is good now, whatever later runs say of the noise."""
        goodness = Goodness(archive, scale, design.objectives, tolerance)
        solution = cls(goodness.goal, design.row, tolerance, is_free=False)
        solution.design, solution.goodness, solution._is_as_shown = design, goodness, True
        return solution

    @property
    def may_move(self) -> bool:
        """To a design with a better result. Noise may have come to light since it was chosen."""
        return self.is_free and self.archive.is_decisive

    @property
    def reserves(self) -> Floats:
        return reserves_of(self.reliability, self.design)

    def update(self) -> bool:
        """Move to the best design, and say whether that or its result is new."""
        archive = self.archive
        if self._is_as_shown:
            return False
        stays = not self.may_move and archive.succeeded(self.row)
        best = self.row if stays else best_design(self.goal)
        if best == self.row and self.design.is_current(archive):
            return False
        self._take(best)
        return True

    def is_near(self, claim: Claim, drift: float = DRIFT) -> bool:
        """Whether what the claim calls good is good beside this solution too, or very nearly."""
        return bool(np.all(self.goodness.covering(claim.goodness).tolerance <= (1 + drift) * self.goodness.tolerance))

    def is_served_by(self, claim: Claim, drift: float = DRIFT) -> bool:
        return self.is_near(claim, drift) and bool(claim.box.contains(self.variables))

    def _take(self, row: int) -> None:
        self.row, self.design = row, Design.at(self.archive, row)
        self.goodness = Goodness.beside(self.archive, self.goal.scale, row, self.tolerance)
