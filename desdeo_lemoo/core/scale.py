"""The objectives' names, directions and ranges."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, robust_spread
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import ROUNDING
from desdeo_lemoo.core.inputs import named_vector, numbered, position, titled
from desdeo_lemoo.core.limits import MAX_OBJECTIVES, check_limit
from desdeo_lemoo.core.pareto import nondominated
from desdeo_lemoo.core.problem import Problem

# Equation 2's epsilon, as a share of the range: an absolute one would drown an objective near 1e-9.
EPSILON = 1e-6


@dataclass(frozen=True, eq=False)
class Scale:
    """`ideal` and `nadir` are in the user's units and signs, and NaN until they are known."""

    names: tuple[str, ...]
    maximize: Mask
    ideal: Floats
    nadir: Floats
    symbols: tuple[str, ...] = ()
    estimated_ends: Mask | None = None
    """Which values of the ideal (row 0) and of the nadir (row 1) are estimates, and not the user's."""
    estimation_cost: int = 0
    payoff: Floats | None = None
    """Row i holds the objectives of the design that is best in objective i."""
    units: dict[str, str] = field(default_factory=dict)
    """By name, for the objectives and for a simulation's other outputs and constraints."""

    @classmethod
    def declared(cls, problem: Problem, ideal: Any = None, nadir: Any = None, count: int = 0) -> "Scale | None":
        """What the caller and the problem state; None if not even the number of objectives."""
        ideal = problem.ideal if ideal is None else ideal
        nadir = problem.nadir if nadir is None else nadir
        names = problem.objective_names
        if names is None:
            stated = ideal if ideal is not None else nadir
            if stated is not None:
                count = len(stated) if isinstance(stated, dict) else np.array(stated, dtype=object).size
            if count == 0:
                return None
            check_limit(count, MAX_OBJECTIVES, "objectives")
            names = numbered("f", count)

        def known(point: Any, what: str) -> Floats:
            if point is None:
                return np.full(len(names), np.nan)
            vector = named_vector(point, names, what, symbols=problem.objective_symbols, allow_infinite=True)
            return np.where(np.isinf(vector), np.nan, vector)

        maximize = np.zeros(len(names), dtype=bool) if problem.maximize is None else problem.maximize
        ends, units = (known(ideal, "ideal"), known(nadir, "nadir")), problem.outputs.units if problem.outputs else {}
        scale = cls(names, maximize, *ends, problem.objective_symbols, units=units)
        for i in np.flatnonzero(scale.range <= 0):
            direction, side = ("maximised", "above") if maximize[i] else ("minimised", "below")
            raise InputError(
                f"{names[i]!r} is {direction}, so its ideal ({scale.ideal[i]:g}) "
                f"must be {side} its nadir ({scale.nadir[i]:g})."
            )
        return scale

    @cached_property
    def sign(self) -> Floats:
        return np.where(self.maximize, -1.0, 1.0)

    @cached_property
    def range(self) -> Floats:
        return self.sign * (self.nadir - self.ideal)

    @property
    def estimated(self) -> bool:
        return self.estimated_ends is not None and bool(self.estimated_ends.any())

    @property
    def stated(self) -> "Scale":
        """With NaN for all that is only estimated."""
        if self.estimated_ends is None:
            return self
        ideal, nadir = np.where(self.estimated_ends, np.nan, [self.ideal, self.nadir])
        return replace(self, ideal=ideal, nadir=nadir, estimated_ends=None)

    @property
    def complete(self) -> bool:
        return bool(np.isfinite(self.range).all())

    def title(self, name: str) -> str:
        return titled(name, self.units.get(name))

    def with_unit(self, amount: str, name: str) -> str:
        return f"{amount} {self.units[name]}" if name in self.units else amount

    def amounts(self, numbers: Iterable[str]) -> list[str]:
        """One for each objective, as in "2 kg in mass"."""
        return [f"{self.with_unit(text, name)} in {name}" for text, name in zip(numbers, self.names, strict=True)]

    def index(self, objective: str | int) -> int:
        return position(objective, self.names, self.symbols)

    def point(self, values: Any, what: str = "reference point") -> Floats:
        """A point that the user gave, checked."""
        return named_vector(values, self.names, what, symbols=self.symbols)

    def normalise(self, objectives: Floats) -> Floats:
        """The user's values to 0 at the ideal and 1 at the nadir."""
        return np.clip(self.sign * (objectives - self.ideal) / self.range, -1e30, 1e30)  # trees work in float32

    def restore(self, normalised: Floats) -> Floats:
        return self.ideal + self.sign * normalised * self.range

    def shifted(self, offsets: Floats | float) -> "Scale":
        payoff = None if self.payoff is None else self.payoff + offsets
        return replace(self, ideal=self.ideal + offsets, nadir=self.nadir + offsets, payoff=payoff)

    def of_table(self, worked: Floats, feasible: Floats) -> "Scale":
        """Completed from results that are all that there will be, so that their unbeaten ones are the front."""
        return self.completed(worked, feasible[nondominated(feasible * self.sign)] if len(feasible) else worked)

    def completed(self, objectives: Floats, best: Floats | None = None) -> "Scale":
        """Fill the unknown ends from evaluated designs: from `best` (payoff rows or a front) if given."""
        seen = objectives * self.sign
        extremes = seen if best is None else best * self.sign
        ideal = np.where(np.isnan(self.ideal), extremes.min(axis=0), self.ideal * self.sign)
        nadir = np.where(np.isnan(self.nadir), extremes.max(axis=0), self.nadir * self.sign)
        # An objective that conflicts with no other has no range on the front: take its spread in the sample.
        spread = robust_spread(seen)
        spread = np.where(spread > ROUNDING * np.abs(ideal), spread, np.where(ideal == 0, 1, np.abs(ideal)))
        flat = nadir - ideal <= 1e-4 * spread
        nadir = np.where(flat & np.isnan(self.nadir), ideal + spread, nadir)
        ideal = np.where(flat & np.isnan(self.ideal) & ~np.isnan(self.nadir), nadir - spread, ideal)
        return replace(
            self, ideal=ideal * self.sign, nadir=nadir * self.sign, estimated_ends=np.isnan([self.ideal, self.nadir])
        )
