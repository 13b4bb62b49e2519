"""What changed between two answers, and where their regions overlap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.explain.answer import Answer
from desdeo_lemoo.explain.design import objective_table, variable_table
from desdeo_lemoo.explain.wording.document import Block, Printable, Table, joined
from desdeo_lemoo.explain.wording.numbers import exact

SAME = 1e-4
"""A smaller change, as a share of an objective's range, is called neither better nor worse."""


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
        """The box around the designs in both regions, in the user's units; None if there are none."""
        return None if self.conflicts else self._shared

    @property
    def conflicts(self) -> tuple[str, ...]:
        """The variables in which the regions do not meet."""
        names = self.first.explanation.space.names
        apart = zip(names, self._shared.width < 0, strict=True)
        return tuple(name for name, is_apart in apart if is_apart or self._shared_choices.get(name) == [])

    @property
    def _shared(self) -> Box:
        one, other = (Box(a.explanation.region.lower, a.explanation.region.upper) for a in (self.first, self.second))
        return one.intersection(other)

    @property
    def _shared_choices(self) -> dict[str, list[str]]:
        one, other = (answer.explanation.region.choices for answer in (self.first, self.second))
        return {name: [str(value) for value in values if value in other.get(name, ())] for name, values in one.items()}

    def blocks(self, names: tuple[str, str] = ("First", "Second"), lead: str = "The second") -> list[Block]:
        """`names` head the two answers' columns, and `lead` begins the sentence on the second."""
        scale, space, shared = self.first.scale, self.first.explanation.space, self._shared
        change = scale.sign * self.objective_change / scale.range
        better, worse = (
            ", ".join(scale.names[i] for i in np.flatnonzero(c > SAME)) or "nothing" for c in (-change, change)
        )
        columns = {names[0]: self.first.objectives, names[1]: self.second.objectives, "Change": self.objective_change}
        table = variable_table(
            space, {names[0]: self.first.explanation.printed, names[1]: self.second.explanation.printed}
        )
        rows = []
        for name, row, low, high in zip(space.names, table.rows, shared.lower, shared.upper, strict=True):
            both = joined(self._shared_choices.get(name, [f"{exact(low)} to {exact(high)}"]), "or")
            rows.append([*row, "none" if name in self.conflicts else both])
        verdict = f"Their ranges do not meet in {', '.join(self.conflicts)}."
        if self.overlap is not None:
            # A part of a box may hold all of its poor designs.
            verdict = "Their ranges overlap. Evaluate a design from the overlap before you settle on it."
        return [
            f"{lead} is better in {better}, and worse in {worse}. {verdict}",
            objective_table(scale, columns),
            Table([*table.header, "In both ranges"], rows),
        ]


def compare(first: Any, second: Any) -> Comparison:
    """Two answers to the same problem, of one run or of two people's."""
    answers = [getattr(given, "answer", given) for given in (first, second)]
    if not all(isinstance(answer, Answer) for answer in answers):
        raise InputError("compare() takes two answers, as iterate() returns them.")
    if len({(answer.explanation.space.names, answer.scale.names) for answer in answers}) > 1:
        raise InputError("The two answers are for problems with different variables or objectives.")
    return Comparison(*answers)
