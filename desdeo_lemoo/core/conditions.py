"""Variables that are used only where a condition on the others holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import Comparison
from desdeo_lemoo.core.inputs import listed, not_one_of
from desdeo_lemoo.core.parsing import parse_condition
from desdeo_lemoo.core.variables import Variable


@dataclass(frozen=True, eq=False)
class Conditions:
    """In an array, an unused variable has its `resting` number, so that designs which differ only there are equal."""

    names: tuple[str, ...]
    by_column: dict[int, Comparison]
    """Each comes after those that it depends on."""
    resting: Floats

    @classmethod
    def of(cls, variables: Mapping[str, Variable]) -> "Conditions":
        names, parsed = tuple(variables), {}
        for name, variable in variables.items():
            if variable.when is not None:
                parsed[name] = parse_condition(variable.when, variables)
                for other in (other for other in parsed[name].names if other not in variables):
                    raise InputError(f"The condition of {name!r} can name only variables: {not_one_of(other, names)}")
        try:
            order = list(TopologicalSorter({name: parsed[name].names for name in parsed}).static_order())
        except CycleError as error:
            raise InputError(f"The condition of {listed(dict.fromkeys(error.args[1]))} depends on itself.") from None
        resting = np.array([_middle(v) if v.when else np.nan for v in variables.values()])
        return cls(names, {names.index(name): parsed[name] for name in order if name in parsed}, resting)

    def __bool__(self) -> bool:
        return bool(self.by_column)

    def named(self, designs: Floats) -> dict[str, Floats]:
        """Each variable's numbers as a formula reads them: NaN where it is unused."""
        values = dict(zip(self.names, np.moveaxis(designs, -1, 0), strict=True))
        for j, condition in self.by_column.items():
            values[self.names[j]] = np.where(condition.margin(values) >= 0, designs[..., j], np.nan)
        return values

    def unused(self, designs: Floats) -> Mask:
        unused = np.zeros(designs.shape, dtype=bool)
        values = self.named(designs) if self else {}
        for j, condition in self.by_column.items():
            unused[..., j] = condition.margin(values) < 0
        return unused

    def at_rest(self, designs: Floats) -> Floats:
        return np.where(self.unused(designs), self.resting, designs) if self else designs


def _middle(variable: Variable) -> float:
    """There the models find an unused variable equally near to all of its values."""
    place = variable.to_axis(np.array([variable.least, variable.upper])).mean(keepdims=True)
    middle = float(variable.from_axis(np.floor(place) if variable.discrete else place)[0])
    short = float(f"{middle:.3g}")
    return short if not variable.discrete and variable.least < short < variable.upper else middle
