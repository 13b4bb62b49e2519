"""What changed between two answers, and where their regions overlap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import objective_table
from desdeo_lemoo.explain.wording.document import Block, Printable, Table
from desdeo_lemoo.explain.wording.numbers import interval, number


@dataclass(frozen=True, eq=False)
class Comparison(Printable):
    first: Answer
    second: Answer

    @property
    def objective_change(self) -> Floats:
        return self.second.objectives - self.first.objectives

    @property
    def variable_change(self) -> Floats:
        return self.second.variables - self.first.variables

    @property
    def overlap(self) -> Box | None:
        """The designs in both regions, in the user's units; None if there are none."""
        return None if self._shared.empty else self._shared

    @property
    def conflicts(self) -> tuple[str, ...]:
        """The variables in which the regions do not meet."""
        names = self.first.explanation.space.names
        return tuple(names[j] for j in np.flatnonzero(self._shared.width < 0))

    @property
    def _shared(self) -> Box:
        one, other = (Box(a.explanation.region.lower, a.explanation.region.upper) for a in (self.first, self.second))
        return one.intersection(other)

    def blocks(self) -> list[Block]:
        scale, space, shared = self.first.scale, self.first.explanation.space, self._shared
        change = scale.sign * self.objective_change / scale.range
        better, worse = (
            ", ".join(scale.names[i] for i in np.flatnonzero(c > 1e-4)) or "nothing" for c in (-change, change)
        )
        columns = {"First": self.first.objectives, "Second": self.second.objectives, "Change": self.objective_change}
        rows = []
        for j, name in enumerate(space.names):
            low, high, resolution = shared.lower[j], shared.upper[j], (space.upper[j] - space.lower[j]) / 1e4
            both = " to ".join(interval(low, low, high)[::2]) if low <= high else "none"
            rows.append([name, *(number(a.variables[j], resolution) for a in (self.first, self.second)), both])
        verdict = f"The regions do not meet in {', '.join(self.conflicts)}."
        if self.overlap is not None:
            # A part of a box may hold all of its poor designs.
            verdict = "The regions overlap. Evaluate a design from the overlap before you settle on it."
        return [
            f"The second is better in {better}, and worse in {worse}. {verdict}",
            objective_table(scale, columns),
            Table(["Variable", "First", "Second", "In both regions"], rows),
        ]


def compare(first: Any, second: Any) -> Comparison:
    """Two answers to the same problem, of one run or of two people's."""
    answers = [getattr(given, "answer", given) for given in (first, second)]
    if not all(isinstance(answer, Answer) for answer in answers):
        raise InputError("compare() takes two answers, as iterate() returns them.")
    if len({(answer.explanation.space.names, answer.scale.names) for answer in answers}) > 1:
        raise InputError("The two answers are for problems with different variables or objectives.")
    return Comparison(*answers)
