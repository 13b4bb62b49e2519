"""The map between designs and the unit cube, and the margins of the constraints that are known in advance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.conditions import Conditions
from desdeo_lemoo.core.equalities import Elimination
from desdeo_lemoo.core.faces import Faces, thin_sides
from desdeo_lemoo.core.formulas import Comparison
from desdeo_lemoo.core.variables import Variable

ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Cube:
    """A design is an array with a number per variable, in the user's units. A point is its place in the unit cube.

    The cube has no axis for a variable that is fixed or follows from an equality. Each value of a discrete variable
    has an equal cell.
    """

    names: tuple[str, ...]
    variables: tuple[Variable, ...]
    constraints: tuple[Comparison, ...] = ()
    """Those that name only variables, and so are known in advance."""
    held: Mapping[int, float] = field(default_factory=dict)
    """By column, the values that all new designs have. These keep their axes, so that the models see the others too."""
    scenarios: Floats | None = None
    """A row each, with the values of the last variables. These have no axes: the cube is that of the `leading` one."""
    leading: int = 0
    probabilities: Floats | None = None
    """Of the scenarios, unless they are equal."""

    # The variables, in the user's order

    @cached_property
    def lower(self) -> Floats:
        return self._in_leading_scenario([variable.lower for variable in self.variables])

    @cached_property
    def upper(self) -> Floats:
        return self._in_leading_scenario([variable.upper for variable in self.variables])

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

    @property
    def stand_ins(self) -> tuple[int, ...]:
        """The variables that follow from an equality only in some designs, where the usual one is off."""
        return self._elimination.stand_ins

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(dict(zip(self.names, self.variables, strict=True)))

    @cached_property
    def least(self) -> Floats:
        """No value lies between a variable's `lower` and this."""
        return self._in_leading_scenario([variable.least for variable in self.variables])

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
        for j in (*self.derived, *self.stand_ins):
            designs[..., j] = self._nearest_value(j, designs[..., j])
        return designs + 0.0  # turns -0.0 into 0.0, so that equal designs have equal bytes

    def positions(self, points: Floats) -> Floats:
        """The points as a model should see them: catalogues at their true spacing, and unused variables at rest."""
        if self.conditions or self.stand_ins:
            idle = self.conditions.unused(designs := self._unbounded_designs(points))
            idle[..., list(self.stand_ins)] = True
            points = np.where(idle[..., self.free], self.encode(designs), points)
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

    def with_held(self, points: Floats) -> Floats:
        if not self.held:
            return points
        design = np.array([self.held.get(j, low) for j, low in enumerate(self.lower)])
        return np.where(self.is_held, self.encode(design), points)

    @cached_property
    def is_held(self) -> Mask:
        """For each axis."""
        return np.isin(self.free, list(self.held))

    def margins(self, points: Floats) -> Floats:
        """A column per known inequality, the derived variables' bounds included. It holds at >= 0."""
        if not self.constraints:
            return np.empty((len(points), 0))
        designs = self._unbounded_designs(points)
        columns = []
        for j in self.derived:
            share = (designs[:, j] - self.lower[j]) / (self.upper[j] - self.lower[j])
            low, high = share, share
            if j == self._elimination.may_be_off:
                low, high = self._shares_of_ranges(designs, [j, *self.stand_ins])
                if (gap := self.least[j] - self.lower[j]) > 0:  # a slope toward the gap, which a box can be shaped by
                    beyond = np.abs(self._solved_designs(points)[:, j] - self.least[j] + gap / 4) - gap / 4
                    low = np.minimum(low, beyond / (self.upper[j] - self.least[j]))
            columns += [low + ROUNDING / 1000, 1 + ROUNDING / 1000 - high]
            nearest = self._nearest_value(j, designs[:, j])
            if self.discrete[j]:
                columns.append(ROUNDING - np.abs(nearest - designs[:, j]) / (self.upper[j] - self.lower[j]))
            designs[:, j] = nearest
        return np.nan_to_num(np.column_stack([*columns, *self.known_margins(designs).values()]), nan=-1.0, neginf=-1e30)

    def allows(self, points: Floats) -> Mask:
        """Which points meet the constraints that are known in advance."""
        return (self.margins(points) >= 0).all(axis=1)

    def known_margins(self, designs: Floats) -> dict[str, Floats]:
        """By their texts, those of the known constraints that are not solved for a variable."""
        values = self.conditions.named(designs)
        return {c.text: c.margin(values) for c in self.constraints if c not in self._elimination.equalities}

    def with_derived(self, designs: Floats) -> Floats:
        """With each variable that follows from an equality made to meet it."""
        plan = self._elimination
        return plan.with_stand_ins(plan.solved(designs), self.least) if self.derived else designs

    # Internals

    def _in_leading_scenario(self, values: list[float]) -> Floats:
        parameters = () if self.scenarios is None else self.scenarios[self.leading]
        return np.append(values[: len(values) - len(parameters)], parameters)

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
        return self.conditions.at_rest(self._elimination.with_stand_ins(self._solved_designs(points), self.least))

    def _solved_designs(self, points: Floats) -> Floats:
        places = self._axes[0] + points * self._axes[1]
        designs = self._designs_at(np.where(self.discrete[self.free], np.rint(places), places), points)
        return self._elimination.solved(designs) if self.derived else designs

    def _shares_of_ranges(self, designs: Floats, columns: list[int]) -> tuple[Floats, Floats]:
        """The lowest and the highest place that any of these variables has in its range, unless it is off."""
        values, least, upper = designs[:, columns], self.least[columns], self.upper[columns]
        shares = np.where(values == self.lower[columns], 0.5, (values - least) / (upper - least))
        return shares.min(axis=1), shares.max(axis=1)

    def _designs_at(self, places: Floats, points: Floats) -> Floats:
        for axis, variable in self._mapped:
            places[..., axis] = variable.from_axis(places[..., axis])
        lower, upper = self.lower[self.free], self.upper[self.free]
        designs = np.broadcast_to(self.lower, (*points.shape[:-1], len(self.lower))).copy()
        inside = np.clip(places, lower, upper)
        designs[..., self.free] = np.where(points >= 1, upper, np.where(points <= 0, lower, inside))
        return designs

    def _nearest_value(self, column: int, numbers: Floats) -> Floats:
        variable = self.variables[column]
        numbers = np.clip(np.nan_to_num(numbers, nan=variable.lower), variable.lower, variable.upper)
        if variable.discrete:
            return variable.from_axis(np.rint(variable.to_axis(numbers)))
        return np.where(numbers > variable.lower, np.maximum(numbers, variable.least), numbers)

    def _violation(self, points: Floats) -> Floats:
        return np.maximum(-self.margins(points), 0).sum(axis=1)
