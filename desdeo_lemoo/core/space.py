"""The designs that a problem allows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import core_schema

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.cube import ROUNDING, Cube
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.inputs import flags, listed, named_cells, named_vector, not_one_of, numbered, unique_names
from desdeo_lemoo.core.limits import MAX_VARIABLES, check_limit
from desdeo_lemoo.core.sampling import allowed_sample, pulled_inside
from desdeo_lemoo.core.scatter import Scatter
from desdeo_lemoo.core.variables import Integer, Label, Levels, Real, Variable

ANCHORS = 200
"""Allowed designs, toward the nearest of which a design that is not allowed is moved."""
AS_BUILT = 0.011
"""A user's design meets an equality when its derived variable is within this share of its range, as 0.33 * 3 is."""
FINEST_SHARE = 0.01
"""Of a scatter's width: the last digit of a unit that is run."""


@dataclass(frozen=True, eq=False)
class Space(Cube):
    """The cube with the ways into what it allows: sampling, snapping, and checks of the user's own designs."""

    table: Floats | None = None
    """The only designs on offer, if they are a finite list."""

    @classmethod
    def checked(cls, lower: Any, upper: Any, integer: Any = None, names: Sequence[str] | None = None) -> "Space":
        """A space of real and integer variables, from their bounds."""
        count = np.array(lower, dtype=object).size if names is None else len(names)
        cls.check_size(count)
        labels = numbered("x", count) if names is None else unique_names(names)
        low, high = named_vector(lower, labels, "lower bound"), named_vector(upper, labels, "upper bound")
        whole = np.zeros(count, dtype=bool) if integer is None else flags(integer, count, "integer")
        variables: list[Variable] = []
        for name, a, b, is_whole in zip(labels, low.tolist(), high.tolist(), whole, strict=True):
            try:
                variables.append(Integer(a, b) if is_whole else Real(a, b))
            except InputError as error:
                raise InputError(str(error).replace("The bounds", f"The bounds of {name!r}")) from None
        return cls(labels, tuple(variables))

    @staticmethod
    def check_size(count: int) -> None:
        if count == 0:
            raise InputError("The problem has no variables.")
        check_limit(count, MAX_VARIABLES, "variables")

    # Scatter and scenarios

    @cached_property
    def scatters(self) -> dict[int, Scatter]:
        """By column, for the variables that have one."""
        return {j: found for j, variable in enumerate(self.variables) if (found := Scatter.read(variable.scatter))}

    def scatters_with(self, given: Any) -> dict[int, Scatter]:
        """With some changed by name. One scatter alone is for all that have one, or else for every number."""
        if not isinstance(given, Mapping):
            numbers = (
                j for j, v in enumerate(self.variables) if isinstance(v, Real | Levels) and j not in self.derived
            )
            given = {} if given is None else {self.names[j]: given for j in self.scatters or numbers}
        found: dict[int, Scatter | None] = dict(self.scatters)
        for name, scatter in given.items():
            if name not in self.names:
                raise InputError(f"Only a variable can scatter: {not_one_of(name, self.names)}")
            if not self.variables[self.names.index(name)].ordered:
                raise InputError(f"{name!r} is a choice, which cannot scatter.")
            found[self.names.index(name)] = Scatter.read(scatter)
        return {j: scatter for j, scatter in sorted(found.items()) if scatter is not None}

    def units(self, design: Floats, scatters: Mapping[int, Scatter], quantiles: Floats) -> Floats:
        """A built unit for each row of `quantiles`, which has a column per scatter. What is off or unused stays so."""
        offsets = np.zeros((len(quantiles), len(design)))
        for (j, scatter), column in zip(scatters.items(), quantiles.T, strict=True):
            offsets[:, j] = scatter.offsets(design[j], column) * (design[j] >= self.least[j])
        offsets[:, self.conditions.unused(design)] = 0
        if not self.derived:
            return design + offsets
        return self.with_derived(design + offsets) + offsets * np.isin(np.arange(len(design)), list(self.derived))

    def as_measured(self, units: Floats, design: Floats, scatters: Mapping[int, Scatter]) -> Floats:
        """With no more digits than their scatter needs, so that a person can make them exactly."""
        units = units.copy()
        for j, scatter in scatters.items():
            if not self.derived and (size := float(scatter.size(design[j]))) > 0:
                rounded = np.round(units[:, j], -math.floor(math.log10(size * FINEST_SHARE)))
                units[:, j] = np.where(units[:, j] == design[j], design[j], rounded) + 0.0
        return units

    @cached_property
    def of_designs(self) -> "Space":
        """Without the scenarios' parameters."""
        if self.scenarios is None:
            return self
        own = slice(-self.scenarios.shape[1])
        table = None if self.table is None else self.table[:, own]
        plain = {"names": self.names[own], "variables": self.variables[own], "scenarios": None, "probabilities": None}
        return replace(self, table=table, **plain)  # type: ignore[arg-type]

    def in_scenarios(self, designs: Floats) -> Floats:
        """The runs of designs, along a new axis before the last."""
        table = np.empty((1, 0)) if self.scenarios is None else self.scenarios
        runs = np.repeat(designs[..., None, :], len(table), axis=-2)
        return np.concatenate([runs, np.broadcast_to(table, (*runs.shape[:-1], table.shape[1]))], axis=-1)

    # What is allowed

    @cached_property
    def listed(self) -> Floats | None:
        """The points of the only designs on offer, if they are a finite list."""
        return None if self.table is None else self.encode(self.table)

    def snap(self, points: Floats) -> Floats:
        """Nearby points that stand for real designs, and are allowed."""
        if points.ndim == 1:
            return self.snap(points[None])[0]
        if self.listed is not None:
            return self.listed[self._nearest(points, self.listed)]
        points = self.with_held(np.clip(points, 0, 1))
        if self.constraints and (outside := ~self.allows(points)).any():
            points[outside] = self._moved_inside(points[outside])
        uneven = (self.cell > 0) | self._gapped[self.free] | np.isin(self.free, self.stand_ins)
        return np.where(uneven, self.encode(self.decode(points)), points) if uneven.any() else points

    def onto_faces(self, points: Floats) -> Floats:
        """Random points, with those moved that a variable's bound or `off` brings nearer to being allowed."""
        return self._faces.repaired(self._violation, points) if self._faces else points

    def designs_near(self, points: Floats) -> Floats:
        """The designs that `snap` stands for."""
        if self.table is not None and self.listed is not None:
            return self.table[self._nearest(points, self.listed)]
        designs = self.decode(self.snap(points) if self.constraints or self.held else points)
        designs[..., list(self.held)] = list(self.held.values())  # the way through the cube changes the last digit
        return self.conditions.at_rest(designs) if self.held else designs

    def piece_around(self, point: Floats) -> Box:
        """The box in which nothing is switched on or off, from this point."""
        least = self.encode(self.least) - self.cell / 2
        is_off = (self.decode(point) < self.least)[self.free]
        lower = np.where((self.least > self.lower)[self.free] & ~is_off, least, 0)
        return self._faces.pinned(Box(lower, np.where(is_off, self.cell, 1.0)), self.margins, point)

    def made_allowed(self, designs: Floats) -> Floats:
        """The designs, with a nearby one in the place of any that a known constraint or the table rules out."""
        if self.table is not None:
            return self.designs_near(self.encode(self.conditions.at_rest(designs)))
        designs = self.conditions.at_rest(self.out_of_gaps(designs)) if self.has_gaps else designs
        if not (self.constraints or self.held):
            return designs
        if (outside := ~(self.allows(self.encode(designs)) & self.holds(designs))).any():
            designs = designs.copy()
            designs[outside] = self.designs_near(self.encode(designs[outside]))
        return designs

    def sample(self, count: int, rng: np.random.Generator, box: Box | None = None) -> Floats:
        """Allowed points of the box, uniform unless its faces matter; none if it holds none."""
        box = box or Box.unit(self.dimension)
        if self.listed is not None:
            inside = self.listed[box.contains(self.listed)]
            return inside[rng.integers(len(inside), size=count)] if len(inside) else inside
        points = self._allowed_sample(box, count, rng) if self.constraints else box.sample(count, rng)
        return self.snap(points)

    @cached_property
    def anchors(self) -> Floats:
        """Points spread over what the known constraints allow."""
        found = self._allowed_sample(Box.unit(self.dimension), ANCHORS, np.random.default_rng(0))
        if len(found) == 0:
            raise InputError(
                f"No design within the bounds was found that meets {listed(c.text for c in self.constraints)}."
            )
        return found

    def holds(self, designs: Floats) -> Mask:
        """Which of a user's designs have only values that the variables can take, and meet the equalities."""
        held = ((self.lower <= designs) & (designs <= self.upper)).all(axis=1)
        held &= (self.out_of_gaps(designs) == designs).all(axis=1)
        for j, value in self.held.items():
            held &= (designs[:, j] == value) | self.conditions.unused(designs)[:, j]
        for j in np.flatnonzero(self.discrete):
            held &= self._nearest_value(j, designs[:, j]) == designs[:, j]
        return held & self.locates(designs) if self.derived else held

    def locates(self, designs: Floats) -> Mask:
        """Which designs are what their points stand for: each variable without an axis has the value that it must."""
        is_fixed = self.lower == self.upper
        slack = AS_BUILT * np.where(is_fixed, np.abs(self.lower), self.upper - self.lower) * ~self.discrete + ROUNDING
        expected = np.where(is_fixed, self.lower, designs)
        expected = self._elimination.solved(expected) if self.derived else expected
        return (np.abs(expected - designs) <= slack).all(axis=1)

    # The user's own words

    def values(self, design: Floats) -> dict[str, Label | None]:
        """A design by name, as the user writes it. An unused variable is None."""
        cells = zip(self.names, self.variables, design, self.conditions.unused(np.asarray(design)), strict=True)
        return {name: None if unused else variable.label(number) for name, variable, number, unused in cells}

    def to_dataframe(self, designs: Floats) -> pd.DataFrame:
        table = pd.DataFrame(designs, columns=list(self.names))
        for j, variable in enumerate(self.variables):
            if not variable.ordered:
                table[self.names[j]] = [variable.label(number) for number in designs[:, j]]
        return table.mask(self.conditions.unused(designs)) if self.conditions else table

    def numbers(self, values: Any) -> Floats:
        """A design that the user gave by name or in order, as an array. It may lie outside the bounds."""
        indexed = isinstance(values, np.ndarray) and values.dtype.kind == "f"  # as in our own arrays
        if isinstance(values, Mapping):
            values = {self.names[j]: None for j in self.conditions.by_column} | dict(values)
        numbers, cells = [], named_cells(values, self.names, "design")
        for name, variable, cell in zip(self.names, self.variables, cells, strict=True):
            try:
                if variable.when and (pd.isna(cell) is True or cell == ""):
                    numbers.append(np.nan)
                else:
                    numbers.append(Variable.number(variable, cell) if indexed else variable.number(cell))
            except InputError as error:
                raise InputError(
                    f"The design's value for {name!r} {str(error).rstrip('.')}.".replace("?.", "?")
                ) from None
        design = self.conditions.at_rest(np.array(numbers)) + 0.0
        for j in np.flatnonzero(np.isnan(design)):
            raise InputError(f"The design needs a value for {self.names[j]!r}, since {self.variables[j].when}.")
        return design

    def design(self, values: Any) -> Floats:
        """A design that the user gave, checked against the bounds and all else that is known in advance."""
        design = self.numbers(values)
        for name, variable, number in zip(self.names, self.variables, design.tolist(), strict=True):
            if fault := variable.fault(number):
                raise InputError(f"{name!r} = {number} {fault}.")
        broken = [text for text, (margin,) in self.known_margins(design[None]).items() if not margin >= 0]
        if broken or not self.holds(design[None])[0]:
            raise InputError(f"The design breaks {listed(broken or self.derived.values())}.")
        if self.table is not None and not (self.table == design).all(axis=1).any():
            raise InputError("The design is not one of the table's rows.")
        return design

    def to_dict(self) -> dict[str, Any]:
        variables = [{"kind": variable.kind} | variable.arguments() for variable in self.variables]
        bounds = {"lower": self.lower.tolist(), "upper": self.upper.tolist(), "integer": self.integer.tolist()}
        return {"names": list(self.names), **bounds, "variables": variables}

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        as_json = core_schema.plain_serializer_function_ser_schema(cls.to_dict)
        return core_schema.is_instance_schema(cls, serialization=as_json)

    # Internals

    def _allowed_sample(self, box: Box, count: int, rng: np.random.Generator) -> Floats:
        found, box = np.empty((0, self.dimension)), Box(self.with_held(box.lower), self.with_held(box.upper))
        if self._faces:
            found = self.onto_faces(box.sample(max(count, ANCHORS), rng))
            found = found[self.allows(found) & box.contains(found)][:count]
        if len(found) == count:
            return found
        found = np.vstack([found, allowed_sample(self._violation, box, count - len(found), rng)])
        return np.resize(found, (count if len(found) else 0, self.dimension))

    def _moved_inside(self, points: Floats) -> Floats:
        """Toward the nearest anchor, or first onto faces if that changes less."""
        starts = np.vstack([points, self.onto_faces(points)]) if self._faces else points
        if (outside := ~self.allows(moved := starts.copy())).any():
            anchors = self.anchors[self._nearest(starts[outside], self.anchors)]
            moved[outside] = pulled_inside(self._violation, starts[outside], anchors)
        if not self._faces:
            return moved
        options = moved.reshape(2, *points.shape)
        other_choice = self.decode(options)[..., self.free] != self.decode(points)[:, self.free]
        changes = np.where(self.unordered, other_choice, np.abs(options - points)).sum(axis=2)
        return options[changes.argmin(axis=0), np.arange(len(points))]

    def _nearest(self, points: Floats, among: Floats) -> Rows:
        from scipy.spatial import KDTree

        return KDTree(among).query(points)[1] if self.dimension else np.zeros(len(points), dtype=int)
