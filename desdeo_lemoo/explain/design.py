"""An evaluated design, alone or beside another."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.inputs import titled
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.core.variables import Variable
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.wording.document import Block, Printable, Table
from desdeo_lemoo.explain.wording.numbers import exact, number, rounded

FEW_DECIMALS = 6
DERIVED_DIGITS = 13
"""These drop the noise of the arithmetic from a variable that follows from an equality."""
NOT_TESTED = "Its results are for exact values. How many of its built units would work is NOT TESTED."
"""Where variables scatter, of any design but an answer's own."""


@dataclass(frozen=True, eq=False)
class Design:
    """In the user's units and signs. `row` is its place in the archive."""

    row: int
    variables: Floats
    objectives: Floats
    constraints: Floats
    feasible: bool
    failure: str | None
    number: int
    """Of its trial."""

    @classmethod
    def at(cls, archive: Archive, row: int) -> "Design":
        """With noise, its results are the means of its runs."""
        x, f, g = archive.designs[row].copy(), archive.mean_objectives(row), archive.mean_constraints(row)
        feasible = archive.succeeded(row) and not archive.outside(row) and (g >= 0).all()
        return cls(int(row), x, f, g, bool(feasible), archive.failures.get(row), archive.numbers[row])

    def is_current(self, archive: Archive) -> bool:
        """Whether the archive still has these results for it."""
        now = Design.at(archive, self.row)
        return np.array_equal(now.objectives, self.objectives, equal_nan=True) and now.feasible == self.feasible


class ShowsDesign:
    """The fields of the design that it is about."""

    design: Design

    @property
    def variables(self) -> Floats:
        return self.design.variables.copy()

    @property
    def objectives(self) -> Floats:
        return self.design.objectives.copy()

    @property
    def feasible(self) -> bool:
        return self.design.feasible


def named_values(design: Design, space: Space, scale: Scale, outputs: dict[str, Any]) -> dict[str, Any]:
    """A variable keeps its name if an objective has the same."""
    variables = space.values(design.variables)
    return variables | outputs | dict(zip(scale.names, design.objectives.tolist(), strict=True)) | variables


@dataclass(frozen=True, eq=False)
class Centre(ShowsDesign):
    """An evaluated good design in the middle of an answer's ranges."""

    design: Design
    values: dict[str, Any]
    """Its variables and outputs by name."""

    @classmethod
    def at(cls, archive: Archive, scale: Scale, row: int) -> "Centre":
        design = Design.at(archive, row)
        return cls(design, named_values(design, archive.space, scale, archive.mean_outputs(row)))


def objective_table(scale: Scale, columns: Mapping[str, Floats]) -> Table:
    names = [scale.title(name) + " (max)" * bool(up) for name, up in zip(scale.names, scale.maximize, strict=True)]
    rows = [[name, *(number(c[i], scale.range[i] / 1e4) for c in columns.values())] for i, name in enumerate(names)]
    return Table(["Objective", *columns], rows)


def variable_table(space: Space, columns: Mapping[str, Floats]) -> Table:
    """A column per design."""
    cells = zip(variable_titles(space), *(printed_values(space, design) for design in columns.values()), strict=True)
    return Table(["Variable", *columns], list(cells))


def variable_titles(space: Space) -> list[str]:
    return [titled(name, v.unit) for name, v in zip(space.names, space.variables, strict=True)]


def printed_values(space: Space, design: Floats) -> list[str]:
    """Text that gives this very design when it is typed back in.

    Rounding here could step over a constraint, so a design that is to read well is rounded before it is evaluated.
    """
    cells = zip(space.variables, design, space.conditions.unused(design), strict=True)
    return ["" if unused else printed_value(variable, value) for variable, value, unused in cells]


def printed_value(variable: Variable, value: float) -> str:
    return exact(value) if variable.ordered else str(variable.label(value))


def with_unit(text: str, variable: Variable) -> str:
    return f"{text} {variable.unit}" if variable.unit else text


def has_few_digits(designs: Floats) -> Mask:
    unit = 10.0 ** np.floor(np.log10(np.abs(designs) + 1e-300))
    return (np.abs(np.round(designs / unit, FEW_DECIMALS) - designs / unit) < 1e-13).all(axis=1)


def with_few_digits(space: Space, points: Floats, resolution: Floats | float) -> Floats:
    """The designs near these points, rounded by no more than `resolution` on each axis of the cube."""
    points = space.snap(points)
    designs = space.designs_near(points)
    if space.table is not None:
        return designs
    steps = np.abs(space.decode(points + np.where(points < 0.5, 1, -1) * resolution) - designs)
    for i, j in product(range(len(designs)), space.free[(space.cell == 0) & ~space.is_held]):
        if space.lower[j] < designs[i, j] < space.upper[j]:
            designs[i, j] = rounded(designs[i, j], steps[i, j])
    designs = space.conditions.at_rest(space.out_of_gaps(np.clip(designs, space.lower, space.upper)))
    solved = space.decode(space.encode(designs))
    for j in (*space.derived, *space.stand_ins):
        designs[:, j] = [float(f"{value:.{DERIVED_DIGITS}g}") for value in solved[:, j]]
    return designs


@dataclass(frozen=True, eq=False)
class WhatIf(ShowsDesign, Printable):
    """The decision maker's own design beside the current best, if there is one yet."""

    space: Space
    scale: Scale
    design: Design
    best: Design | None
    in_region: bool | None
    good: bool | None
    unmet: tuple[str, ...] = ()
    """The answer's hard limits that the design misses."""

    def to_dataframe(self) -> pd.DataFrame:
        return pd.DataFrame(self._objective_columns(), index=list(self.scale.names))

    def blocks(self) -> list[Block]:
        if self.design.failure is not None:
            return [f"Your design failed: {self.design.failure}"]
        verdict = "Your design is feasible." if self.feasible else "Your design is NOT FEASIBLE."
        if self.unmet:
            verdict += f" LIMITS NOT MET: it misses {', '.join(self.unmet)}."
        elif self.best is not None:
            verdict += f" It is {'inside' if self.in_region else 'outside'} the region"
            verdict += f", and {'within' if self.good else 'beyond'} the tolerance." if self.feasible else "."
        is_other = self.best is None or not np.array_equal(self.variables, self.best.variables)
        verdict += f" {NOT_TESTED}" * bool(self.space.scatters and self.feasible and is_other)
        return [verdict, objective_table(self.scale, self._objective_columns())]

    def _objective_columns(self) -> dict[str, Floats]:
        if self.best is None:
            return {"Yours": self.objectives}
        best = self.best.objectives
        return {"Yours": self.objectives, "Current best": best, "Change": self.objectives - best}
