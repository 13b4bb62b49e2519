"""The set of designs that a region or a rule speaks of: a box, perhaps cut by linear conditions."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.wording.numbers import exact

MOST_LISTED = 20_000
"""A larger finite set is sampled as if it were endless."""
DRAWS = 2000
MOST_DRAWS = 200_000


@dataclass(frozen=True)
class Term:
    """A coefficient times a variable in the user's units, or times its common logarithm."""

    variable: str
    coefficient: float
    log: bool = False


@dataclass(frozen=True)
class LinearCondition:
    """The sum of the terms is at most `limit`. That keeps designs away from what it `protects`."""

    terms: tuple[Term, ...]
    limit: float
    protects: str

    def sums(self, designs: Floats, names: tuple[str, ...]) -> Floats:
        total = np.zeros(designs.shape[:-1])
        for term in self.terms:
            values = designs[..., names.index(term.variable)]
            total += term.coefficient * (np.log10(np.maximum(values, np.finfo(float).tiny)) if term.log else values)
        return total

    def __str__(self) -> str:
        sign, text = math.copysign(1, self.terms[0].coefficient), ""
        for term in self.terms:
            factor = "" if abs(term.coefficient) == 1 else f"{exact(abs(term.coefficient))} * "
            name = f"log10({term.variable})" if term.log else term.variable
            text += f" {'+' if sign * term.coefficient > 0 else '-'} {factor}{name}"
        return f"{text.removeprefix(' + ')} {'<=' if sign > 0 else '>='} {exact(sign * self.limit)}"


@dataclass(frozen=True, eq=False)
class CutBox:
    """In the user's units. It holds only designs that the problem's known constraints allow."""

    space: Space
    lower: Floats
    upper: Floats
    choices: dict[int, tuple[float, ...]] = field(default_factory=dict)
    """The indices that a choice may take, by its column. They need not be neighbours."""
    cuts: tuple[LinearCondition, ...] = ()

    @classmethod
    def spanning(cls, space: Space, designs: Floats) -> "CutBox":
        """The smallest box that holds these designs. A derived or unused variable needs no range of its own."""
        used = ~space.conditions.unused(designs)
        lower, upper = designs.min(axis=0, where=used, initial=np.inf), designs.max(axis=0, where=used, initial=-np.inf)
        choices = {j: tuple(np.unique(designs[used[:, j], j]).tolist()) for j in space.free[space.unordered].tolist()}
        return cls(space, lower, upper, choices)._opened([*space.derived, *np.flatnonzero(~used.any(axis=0)).tolist()])

    @cached_property
    def usage(self) -> Floats:
        """For each variable, about the share of the designs that use it."""
        if not self.space.conditions:
            return np.ones(len(self.lower))
        designs = self._uncut_sample(DRAWS, np.random.default_rng(0))
        return 1 - self.space.conditions.unused(designs).mean(axis=0)

    @cached_property
    def cube(self) -> Box:
        """Its box in the unit cube, with the whole cell of each discrete value."""
        half = self.space.cell / 2
        return Box(self.space.encode(self.lower) - half, self.space.encode(self.upper) + half).clipped()

    def contains(self, designs: Floats) -> Mask:
        space, rows = self.space, np.atleast_2d(designs)
        unused = space.conditions.unused(rows)
        inside = (((self.lower <= rows) & (rows <= self.upper)) | unused).all(axis=1)
        for column, indices in self.choices.items():
            inside &= np.isin(rows[:, column], indices) | unused[:, column]
        for cut in self.cuts:
            inside &= cut.sums(rows, space.names) <= cut.limit
        if (space.constraints or space.has_gaps) and inside.any():
            rows = space.conditions.at_rest(rows[inside])
            inside[inside] = space.allows(space.encode(rows)) & space.holds(rows)
        return inside.reshape(designs.shape[:-1])

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Independent, uniform designs; on a log scale for a log variable. Fewer if it holds next to none."""
        if self.space.table is not None:
            listed = self.space.table[self.contains(self.space.table)]
            return listed[rng.integers(len(listed), size=count)] if len(listed) else listed
        batch = max(count, DRAWS) if self.cuts or self.space.constraints else count
        found = np.empty((0, len(self.lower)))
        for _ in range(MOST_DRAWS // DRAWS):
            designs = self._uncut_sample(batch, rng)
            found = np.vstack([found, designs[self.contains(designs)]])
            if len(found) >= count:
                break
        return found[:count]

    @cached_property
    def designs(self) -> Floats | None:
        """All of its designs, if they are few enough to list."""
        space = self.space
        if space.table is not None:
            return np.unique(space.table[self.contains(space.table)], axis=0)
        cells = space.cell * (used := self.usage[space.free] > 0)
        if (self.cube.width[(space.cell == 0) & used] > 0).any() or self._log_sides.sum() > np.log(MOST_LISTED):
            return None
        axes = [
            np.arange(low + cell / 2, high, cell) if cell else [low]
            for low, high, cell in zip(self.cube.lower, self.cube.upper, cells, strict=True)
        ]
        designs = np.clip(space.decode(np.array(list(product(*axes)))), self.lower, self.upper)
        designs = np.unique(space.conditions.at_rest(designs), axis=0) if space.conditions else designs
        return designs[self.contains(designs)]

    @cached_property
    def log_volume(self) -> float:
        """For comparing boxes of one problem."""
        if self.space.table is not None:
            return float(np.log(max(self.contains(self.space.table).sum(), 1)))
        share = self.contains(self._uncut_sample(DRAWS, np.random.default_rng(0))).mean() if self.cuts else 1.0
        return float(self._log_sides.sum() + np.log(max(share, 1 / DRAWS)))

    def tightened(self) -> "CutBox":
        """The same designs, in ranges that name only values that they take."""
        if self.designs is None or len(self.designs) == 0:
            return self._opened(np.flatnonzero(self.usage == 0).tolist())
        return replace(CutBox.spanning(self.space, self.designs), cuts=self.cuts)

    def _opened(self, columns: list[int]) -> "CutBox":
        space, whole = self.space, np.isin(np.arange(len(self.lower)), columns)
        every = {j: tuple(np.arange(space.upper[j] + 1).tolist()) for j in self.choices if whole[j]}
        lower, upper = np.where(whole, space.lower, self.lower), np.where(whole, space.upper, self.upper)
        return CutBox(space, lower, upper, self.choices | every, self.cuts)

    @cached_property
    def _log_sides(self) -> Floats:
        """A discrete side is its number of values."""
        space = self.space
        sides = self.cube.width / np.where(space.cell > 0, space.cell, 1)
        sides[space.unordered] = [len(self.choices[j]) for j in space.free[space.unordered]]
        return np.log(np.where(self.usage[space.free] > 0, sides, 1) + 1e-300)

    def _uncut_sample(self, count: int, rng: np.random.Generator) -> Floats:
        space, points = self.space, self.cube.sample(count, rng)
        for axis in np.flatnonzero(space.unordered):
            points[:, axis] = (rng.choice(self.choices[space.free[axis]], count) + 0.5) * space.cell[axis]
        # The way through the unit cube can miss a range by a rounding error.
        inside = np.clip(designs := space.decode(points), self.lower, self.upper)
        # But a stand-in that has left its range must stay there, or the equality would break.
        has_left = np.isin(np.arange(len(self.lower)), space.stand_ins) & ~np.isclose(inside, designs, 1e-12, 0)
        return space.conditions.at_rest(np.where(has_left, designs, inside))
