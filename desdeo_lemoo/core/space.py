"""The designs that a problem allows, and their map to the unit cube."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import core_schema

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.conditions import Conditions
from desdeo_lemoo.core.equalities import Elimination
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.faces import HAIR, Faces, thin_sides
from desdeo_lemoo.core.formulas import Comparison
from desdeo_lemoo.core.inputs import flags, listed, named_cells, named_vector, not_one_of, numbered, unique_names
from desdeo_lemoo.core.limits import MAX_VARIABLES, check_limit
from desdeo_lemoo.core.sampling import allowed_sample, pulled_inside
from desdeo_lemoo.core.variables import Integer, Label, Real, Variable

ANCHORS = 200
"""Allowed designs, toward the nearest of which a design that is not allowed is moved."""
AS_BUILT = 0.011
"""A user's design meets an equality when its derived variable is within this share of its range, as 0.33 * 3 is."""
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Space:
    """A design is an array with a number per variable, in the user's units. A point is its place in the unit cube.

    The cube has no axis for a variable that is fixed or follows from an equality. Each value of a discrete variable
    has an equal cell.
    """

    names: tuple[str, ...]
    variables: tuple[Variable, ...]
    constraints: tuple[Comparison, ...] = ()
    """Those that name only variables, and so are known in advance."""
    table: Floats | None = None
    """The only designs on offer, if they are a finite list."""
    held: Mapping[int, float] = field(default_factory=dict)
    """By column, the values that all new designs have. These keep their axes, so that the models see the others too."""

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

    # The variables, in the user's order

    @cached_property
    def lower(self) -> Floats:
        return np.array([variable.lower for variable in self.variables])

    @cached_property
    def upper(self) -> Floats:
        return np.array([variable.upper for variable in self.variables])

    @cached_property
    def discrete(self) -> Mask:
        return np.array([variable.discrete for variable in self.variables])

    @cached_property
    def integer(self) -> Mask:
        """Which variables are whole numbers in a design: integers, and the indices of choices."""
        return self.discrete & [variable.is_its_own_axis for variable in self.variables]

    @cached_property
    def derived(self) -> dict[int, str]:
        """The variables that follow from an equality, each with its text."""
        plan = self._elimination
        return {int(j): equality.text for j, equality in zip(plan.columns, plan.equalities, strict=True)}

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(dict(zip(self.names, self.variables, strict=True)))

    @cached_property
    def least(self) -> Floats:
        """No value lies between a variable's `lower` and this."""
        return np.array([variable.least for variable in self.variables])

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some variable can be off or unused."""
        return bool(self._gapped.any())

    def out_of_gaps(self, designs: Floats) -> Floats:
        """Rounding may have taken a variable that is on below its range."""
        return np.where(designs > self.lower, np.maximum(designs, self.least), designs)

    # The axes of the cube

    @cached_property
    def free(self) -> Rows:
        """The variable of each axis."""
        return np.setdiff1d(np.flatnonzero(self.lower < self.upper), self._elimination.columns)

    @property
    def dimension(self) -> int:
        return len(self.free)

    @cached_property
    def cell(self) -> Floats:
        """The width of one discrete value on each axis; 0 for a real variable."""
        return self.discrete[self.free] / self._axes[1]

    @cached_property
    def unordered(self) -> Mask:
        """Which axes are choices, whose neighbouring cells are no more alike than any others."""
        return np.array([not self.variables[j].ordered for j in self.free], dtype=bool)

    def encode(self, designs: Floats) -> Floats:
        places = np.array(designs[..., self.free], float)
        for axis, variable in self._mapped:
            places[..., axis] = variable.to_axis(places[..., axis])
        return (places - self._axes[0]) / self._axes[1]

    def decode(self, points: Floats) -> Floats:
        designs = self._unbounded_designs(points)
        for j in self.derived:
            designs[..., j] = self._nearest_value(j, designs[..., j])
        return designs + 0.0  # turns -0.0 into 0.0, so that equal designs have equal bytes

    def positions(self, points: Floats) -> Floats:
        """The points as a model should see them: catalogues at their true spacing, and unused variables at rest."""
        if self.conditions:
            unused = self.conditions.unused(designs := self._unbounded_designs(points))[..., self.free]
            points = np.where(unused, self.encode(designs), points)
        (origin, length), moved = self._axes, points.copy() if self._mapped else points
        for axis, variable in self._mapped:
            if not variable.log:
                places = variable.spacing(origin[axis] + points[..., axis] * length[axis])
                moved[..., axis] = (places - origin[axis]) / length[axis]
        return moved

    def relaxed(self, points: Floats) -> Floats:
        """Like `decode`, but a discrete variable that has an order moves evenly from each value to the next."""
        designs = self.decode(points)
        for axis in np.flatnonzero((self.cell > 0) & ~self.unordered):
            variable, (origin, length) = self.variables[self.free[axis]], (ends[axis] for ends in self._axes)
            places = np.clip(np.round(origin + points[..., axis] * length, 12), origin + 0.5, origin + length - 0.5)
            below, above = (variable.from_axis(whole(places)) for whole in (np.floor, np.ceil))
            designs[..., self.free[axis]] = below + places % 1 * (above - below)
        return designs

    def decode_box(self, box: Box) -> Box:
        """The box in the user's units. It keeps the discrete values whose cell centre it holds.

        A derived variable keeps its own bounds.
        """
        (origin, length), box, discrete = self._axes, box.clipped(), self.discrete[self.free]
        low, high = origin + box.lower * length, origin + box.upper * length
        lower = self._designs_at(np.where(discrete, np.ceil(low - ROUNDING), low), box.lower)
        upper = self._designs_at(np.where(discrete, np.floor(high + ROUNDING), high), box.upper)
        upper[list(self.derived)] = self.upper[list(self.derived)]
        return Box(lower + 0.0, upper + 0.0)

    # What is allowed

    def holding(self, values: Mapping[str, Any]) -> "Space":
        """The same, with these variables held."""
        held = {}
        for name, value in values.items():
            if name not in self.names:
                raise InputError(f"Only a variable can be fixed: {not_one_of(name, self.names)}")
            variable = self.variables[j := self.names.index(name)]
            try:
                held[j] = variable.number(value)
            except InputError as error:
                raise InputError(f"The fixed value of {name!r} {error}") from None
            if fault := variable.fault(held[j]):
                raise InputError(f"The fixed value of {name!r}, {value}, {fault}.")
        space = replace(self, held=held)
        if self.table is not None:
            space = replace(space, table=self.table[space.holds(self.table)])
        try:
            if len(space.anchors if space.table is None else space.table):
                return space
            raise InputError("No design on offer has those values.")
        except InputError as error:
            raise InputError(f"With {listed(values)} fixed: {error}") from None

    def with_held(self, points: Floats) -> Floats:
        if not self.held:
            return points
        return np.where(
            self.is_held, self.encode(np.array([self.held.get(j, low) for j, low in enumerate(self.lower)])), points
        )

    @cached_property
    def is_held(self) -> Mask:
        """For each axis."""
        return np.isin(self.free, list(self.held))

    @cached_property
    def listed(self) -> Floats | None:
        """The points of the only designs on offer, if they are a finite list."""
        return None if self.table is None else self.encode(self.table)

    def margins(self, points: Floats) -> Floats:
        """A column per known inequality, the derived variables' bounds included. It holds at >= 0."""
        if not self.constraints:
            return np.empty((len(points), 0))
        designs = self._unbounded_designs(points)
        columns = []
        for j in self.derived:
            share = (designs[:, j] - self.lower[j]) / (self.upper[j] - self.lower[j])
            columns += [share + ROUNDING / 1000, 1 + ROUNDING / 1000 - share]
            nearest = self._nearest_value(j, designs[:, j])
            if self.discrete[j]:
                columns.append(ROUNDING - np.abs(nearest - designs[:, j]) / (self.upper[j] - self.lower[j]))
            designs[:, j] = nearest
        return np.nan_to_num(np.column_stack([*columns, *self._inequalities(designs)]), nan=-1.0, neginf=-1e30)

    def allows(self, points: Floats) -> Mask:
        """Which points meet the constraints that are known in advance."""
        return (self.margins(points) >= 0).all(axis=1)

    def snap(self, points: Floats) -> Floats:
        """Nearby points that stand for real designs, and are allowed."""
        if points.ndim == 1:
            return self.snap(points[None])[0]
        if self.listed is not None:
            return self.listed[self._nearest(points, self.listed)]
        points = self.with_held(np.clip(points, 0, 1))
        if self.constraints and (outside := ~self.allows(points)).any():
            points[outside] = self._moved_inside(points[outside])
        uneven = (self.cell > 0) | self._gapped[self.free]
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
        lower, upper = (
            np.where((self.least > self.lower)[self.free] & ~is_off, least, 0),
            np.where(is_off, self.cell, 1.0),
        )
        for axis, end in zip(self._faces.axes, self._faces.ends, strict=True):
            if point[axis] == end:
                moved = np.where(np.arange(len(point)) == axis, abs(end - HAIR), point)
                here, beside = self.margins(np.array([point, moved]))
                if ((beside < 0) | (beside <= here - 1)).any():  # a count changes by 1
                    lower[axis] = upper[axis] = end
        return Box(lower, upper)

    def made_allowed(self, designs: Floats) -> Floats:
        """The designs, with a nearby one in the place of any that a known constraint or the table rules out."""
        if self.table is not None:
            return self.designs_near(self.encode(self.conditions.at_rest(designs)))
        designs = self.conditions.at_rest(self.out_of_gaps(designs)) if self.has_gaps else designs
        if (self.constraints or self.held) and (
            outside := ~(self.allows(self.encode(designs)) & self.holds(designs))
        ).any():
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
        numbers = []
        for name, variable, cell in zip(
            self.names, self.variables, named_cells(values, self.names, "design"), strict=True
        ):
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
        tested = [c for c in self.constraints if c not in self._elimination.equalities]
        broken = [c.text for c, (m,) in zip(tested, self._inequalities(design[None]), strict=True) if not m >= 0]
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

    @cached_property
    def _elimination(self) -> Elimination:
        equalities = [c for c in self.constraints if c.relation == "==" and not c.is_logical]
        exact = self.least > self.lower
        if equalities and (logical := tuple(c for c in self.constraints if c.is_logical)):
            plain = replace(self, constraints=logical)
            exact[plain.free[plain._faces.axes]] = True
        return Elimination.planned(self.names, self.variables, equalities, exact, self.held)

    @cached_property
    def _gapped(self) -> Mask:
        return np.array([variable.off is not None or variable.when is not None for variable in self.variables])

    @cached_property
    def _faces(self) -> Faces:
        """Those with allowed designs of their own, and those on which a variable that a constraint names is off."""
        named = np.isin(self.names, [name for constraint in self.constraints for name in constraint.names])[self.free]
        sides = thin_sides(self.margins, named & (self.cell == 0))
        counted = np.isin(self.names, [name for c in self.constraints if c.is_logical for name in c.names])[self.free]
        sides[0] |= (named & (self.least > self.lower)[self.free]) | (counted & (self.cell > 0) & ~self.unordered)
        ends, axes = np.nonzero(sides & ~self.is_held)
        return Faces(axes, ends.astype(float))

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

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        """Where each axis begins, and its length."""
        ends = [self.variables[j].to_axis(np.array([self.lower[j], self.upper[j]])) for j in self.free]
        (low, high), discrete = np.reshape(ends, (-1, 2)).T, self.discrete[self.free]
        return low - discrete / 2, high - low + discrete

    @cached_property
    def _mapped(self) -> list[tuple[int, Variable]]:
        return [(axis, self.variables[j]) for axis, j in enumerate(self.free) if not self.variables[j].is_its_own_axis]

    def _unbounded_designs(self, points: Floats) -> Floats:
        places = self._axes[0] + points * self._axes[1]
        designs = self._designs_at(np.where(self.discrete[self.free], np.rint(places), places), points)
        return self.conditions.at_rest(self._elimination.solved(designs) if self.derived else designs)

    def _designs_at(self, places: Floats, points: Floats) -> Floats:
        for axis, variable in self._mapped:
            places[..., axis] = variable.from_axis(places[..., axis])
        lower, upper = self.lower[self.free], self.upper[self.free]
        designs = np.broadcast_to(self.lower, (*points.shape[:-1], len(self.lower))).copy()
        designs[..., self.free] = np.where(
            points >= 1, upper, np.where(points <= 0, lower, np.clip(places, lower, upper))
        )
        return designs

    def _nearest_value(self, column: int, numbers: Floats) -> Floats:
        variable = self.variables[column]
        numbers = np.clip(np.nan_to_num(numbers, nan=variable.lower), variable.lower, variable.upper)
        return variable.from_axis(np.rint(variable.to_axis(numbers))) if variable.discrete else numbers

    def _inequalities(self, designs: Floats) -> list[Floats]:
        values = self.conditions.named(designs)
        return [c.margin(values) for c in self.constraints if c not in self._elimination.equalities]

    def _violation(self, points: Floats) -> Floats:
        return np.maximum(-self.margins(points), 0).sum(axis=1)

    def _nearest(self, points: Floats, among: Floats) -> Rows:
        from scipy.spatial import KDTree

        return KDTree(among).query(points)[1] if self.dimension else np.zeros(len(points), dtype=int)
