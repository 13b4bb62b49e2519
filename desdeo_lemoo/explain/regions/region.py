"""The box around a solution in which designs stay good, and what was found by testing it."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Label
from desdeo_lemoo.explain.regions.cut_box import CutBox

SharedSpace = Annotated[
    Space, BeforeValidator(lambda _, info: info.context), Field(None, exclude=True, validate_default=True)
]
"""The variables, which the JSON of an explanation holds only once. Its reader gives them as the context."""


@dataclass(frozen=True, eq=False)
class Region:
    """In the user's units. When `certified`, at least 95% of its designs are good, at 95% confidence."""

    lower: Floats
    upper: Floats
    tolerance: Floats
    """How much of each objective a good design may lose."""
    status: tuple[str, ...]
    """Per variable: unused, off, fixed, derived, free, at lower limit, at upper limit, unexplored, tight or loose."""
    lower_stop: tuple[str, ...]
    """Per variable: what first goes wrong beyond the bound, by the models; empty if they are not sure of anything."""
    upper_stop: tuple[str, ...]
    objective_lower: Floats
    """The lowest value that each objective took in the test."""
    objective_upper: Floats
    space: SharedSpace = field(repr=False)
    choices: dict[str, tuple[Label, ...]] = field(default_factory=dict)
    """The values that each choice may take. Its `lower` and `upper` are only the first and last of their indices."""
    certified: bool = False
    reason: str = ""
    """Why it is not certified."""
    samples: int = 0
    share_good: float | None = None
    lower_bound: float | None = None
    """The share of good designs that its test shows at 95% confidence; None if it has had no test."""

    @property
    def cut_box(self) -> CutBox:
        space, derived = self.space, np.isin(np.arange(len(self.lower)), list(self.space.derived))
        lower, upper = np.where(derived, space.lower, self.lower), np.where(derived, space.upper, self.upper)
        return CutBox(space, lower, upper, choice_indices(space, self.choices))

    def contains(self, designs: ArrayLike) -> Mask:
        """Which designs, in the user's units, lie in the region."""
        return self.cut_box.contains(np.asarray(designs, float))


def choice_indices(space: Space, labels: dict[str, tuple[Label, ...]]) -> dict[int, tuple[float, ...]]:
    columns = {space.names.index(name): values for name, values in labels.items()}
    return {j: tuple(map(space.variables[j].number, values)) for j, values in columns.items()}


def choice_labels(box: CutBox) -> dict[str, tuple[Label, ...]]:
    return {box.space.names[j]: tuple(map(box.space.variables[j].label, values)) for j, values in box.choices.items()}
