"""Solutions that the decision maker does not want."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.limits import check_limit
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.preferences.limits import Limit
from desdeo_lemoo.preferences.preference import Aim, Preference, Situation
from desdeo_lemoo.preferences.reading import MAX_POINTED_AT, solutions_meant
from desdeo_lemoo.preferences.reference_point import ReferencePoint, reference_row

CLEARLY_BETTER = 0.1  # tuned
"""In ranges."""


@dataclass(frozen=True, eq=False)
class NonPreferredSolutions(Preference):
    """Keep away from these: indices into `population`, or rows of objectives.

    A design must beat each of them by a tenth of the span in some objective. Among such designs, the answer is the
    best for the last reference point, or else a balanced one. As in RVEA, several of these in a row add up.
    """

    solutions: Any

    kind = "non-preferred solutions"
    title = "Non-preferred solutions"
    prompt = "Give the indices, from 0, of the solutions that you do not want."
    asked_by = "non_preferred_solution_preference"
    has_limits = True
    needs_answer = picks_solutions = True

    def rows(self, situation: Situation) -> Floats:
        """The reference point, then the solutions."""
        rejected, previous = solutions_meant(self.solutions, situation, self.kind), situation.previous
        if previous is not None and previous.kind == self.kind:
            rejected = np.vstack([previous.rows[1:], rejected])
        rejected = rejected[first_of_each(rejected)]
        check_limit(len(rejected), MAX_POINTED_AT, self.kind)
        return np.vstack([reference_row(None, situation), rejected])

    @staticmethod
    def aim(rows: Floats, scale: Scale) -> Aim:
        limits = tuple(
            Limit(f"keeping away from ({', '.join(f'{v:.5g}' for v in row)})", scale.normalise(row) - CLEARLY_BETTER)
            for row in rows[1:]
        )
        return Aim(ReferencePoint.aim(rows, scale).fitness, RegionOfInterest.whole, limits)

    reference = staticmethod(ReferencePoint.reference)
