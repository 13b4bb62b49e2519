"""An evaluated design, alone or beside another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.wording.document import Block, Printable, Table
from desdeo_lemoo.explain.wording.numbers import number


@dataclass(frozen=True, eq=False)
class Design:
    """In the user's units and signs. `row` is its place in the archive."""

    row: int
    variables: Floats
    objectives: Floats
    constraints: Floats
    feasible: bool
    failure: str | None = None

    @classmethod
    def at(cls, archive: Archive, row: int) -> "Design":
        x, f, g = (table[row].copy() for table in (archive.designs, archive.objectives, archive.constraints))
        return cls(int(row), x, f, g, bool(archive.feasible(row)), archive.failures.get(row))


def objective_table(scale: Scale, columns: Mapping[str, Floats]) -> Table:
    names = [f"{name} (max)" if up else name for name, up in zip(scale.names, scale.maximize, strict=True)]
    return _table("Objective", names, scale.range, columns)


def variable_table(space: Space, columns: Mapping[str, Floats]) -> Table:
    return _table("Variable", space.names, space.upper - space.lower, columns)


def _table(title: str, names: Sequence[str], lengths: Floats, columns: Mapping[str, Floats]) -> Table:
    rows = [[name, *(number(c[i], lengths[i] / 1e4) for c in columns.values())] for i, name in enumerate(names)]
    return Table([title, *columns], rows)


@dataclass(frozen=True, eq=False)
class WhatIf(Printable):
    """The decision maker's own design beside the current best, if there is one yet."""

    space: Space
    scale: Scale
    design: Design
    best: Design | None
    in_region: bool | None
    good: bool | None

    @property
    def variables(self) -> Floats:
        return self.design.variables

    @property
    def objectives(self) -> Floats:
        return self.design.objectives

    @property
    def feasible(self) -> bool:
        return self.design.feasible

    def to_dataframe(self) -> pd.DataFrame:
        return pd.DataFrame(self._objective_columns(), index=list(self.scale.names))

    def blocks(self) -> list[Block]:
        if self.design.failure is not None:
            return [f"Your design failed: {self.design.failure}"]
        verdict = "Your design is feasible." if self.feasible else "Your design is NOT FEASIBLE."
        if self.best is not None:
            verdict += f" It is {'inside' if self.in_region else 'outside'} the region"
            verdict += f", and {'within' if self.good else 'beyond'} the tolerance." if self.feasible else "."
        return [verdict, objective_table(self.scale, self._objective_columns())]

    def _objective_columns(self) -> dict[str, Floats]:
        if self.best is None:
            return {"Yours": self.objectives}
        best = self.best.objectives
        return {"Yours": self.objectives, "Current best": best, "Change": self.objectives - best}
