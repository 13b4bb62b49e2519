"""Equalities between variables. Each is met exactly, by solving it for one variable, which the search then leaves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.formulas import Comparison
from desdeo_lemoo.core.variables import Variable

NEWTON_STEPS = 40
DIFFERENCE_STEP = 1e-6
"""Of a variable's range, for slopes."""
PROBES = 100
"""Random designs on which an equality's slopes are looked at."""
SHORT_OF_BOUND = 0.9
SOLVED = 1e-9
"""Newton's method ends when its step is below this share of a variable's range."""


@dataclass(frozen=True, eq=False)
class Elimination:
    """`columns[i]` is the variable that follows from `equalities[i]`."""

    names: tuple[str, ...]
    equalities: tuple[Comparison, ...]
    columns: Rows
    lower: Floats
    upper: Floats
    stand_ins: tuple[int, ...] = ()
    """Where the variable `may_be_off` is off, the largest of these follows from the equalities in its place."""
    may_be_off: int = -1

    @classmethod
    def planned(
        cls,
        names: tuple[str, ...],
        variables: Sequence[Variable],
        equalities: Sequence[Comparison],
        exact: Mask,
        held: Collection[int],
    ) -> "Elimination":
        """Solve for variables in which an equality only rises or only falls, so that no second solution is lost.

        An equality between discrete variables that has no such variable is left out, to be tested design by design.
        A real variable that must be able to take an `exact` value is solved for only if all are such.
        """
        lower, upper = (np.array([getattr(v, end) for v in variables]) for end in ("lower", "upper"))
        plan = cls(names, (), np.empty(0, dtype=int), lower, upper)
        probes = np.random.default_rng(0).uniform(lower, upper, (PROBES, len(names)))
        for equality in equalities:
            used = [names.index(name) for name in equality.names]
            used = [j for j in used if variables[j].ordered and lower[j] < upper[j] and j not in held]
            has_real = any(not variables[j].discrete for j in used)
            options = []
            for j in [j for j in used if j not in plan.columns and variables[j].discrete != has_real]:
                extended = replace(plan, equalities=(*plan.equalities, equality), columns=np.append(plan.columns, j))
                slopes = extended._slopes(probes, extended._residuals(probes))
                effects = np.linalg.det(slopes[np.isfinite(slopes).all(axis=(1, 2))])
                if len(effects) and ((effects > 0).all() or (effects < 0).all()):
                    # The variable with the most effect can make up for the most that the others do.
                    options.append((not exact[j], float(f"{np.median(np.abs(effects)):.4g}"), j, extended))
            if options:
                *_, j, plan = max(options, key=lambda option: option[:3])
                if has_real and exact[j]:
                    if plan.stand_ins or len(options) == 1:
                        raise InputError(
                            f"One variable must follow from {equality.text!r}, and would then never be exactly off or "
                            "on its bound. Give each of its variables a `step`, or add one that is always present."
                        )
                    plan = replace(plan, stand_ins=tuple(option[2] for option in options), may_be_off=j)
            elif has_real:
                raise InputError(
                    f"The equality {equality.text!r} does not fix any one variable: it has several solutions, or it "
                    "repeats another. Solve it for a variable, or allow a tolerance, as in 'abs(a**2 - b**2) <= 0.01'."
                )
        return replace(plan, stand_ins=tuple(j for j in plan.stand_ins if j not in plan.columns))

    def with_stand_ins(self, designs: Floats, least: Floats) -> Floats:
        """Solved designs. Where `may_be_off` came out nearer to off than to its `least` value, it is now off."""
        if not self.stand_ins:
            return designs
        flat, j, others = designs.reshape(-1, len(self.names)).copy(), self.may_be_off, np.array(self.stand_ins)
        shares = (flat[:, others] - self.lower[others]) / (self.upper - self.lower)[others]
        is_off = (flat[:, j] < (self.lower[j] + least[j]) / 2 + SOLVED * self.upper[j]) & (shares > 0).any(axis=1)
        flat[is_off, j], largest = self.lower[j], others[shares.argmax(axis=1)]
        for other in np.unique(largest[is_off]):
            rows = is_off & (largest == other)
            flat[rows] = self._for_stand_ins[other].solved(flat[rows])
        return flat.reshape(designs.shape)

    def solved(self, designs: Floats) -> Floats:
        """The designs with the derived variables filled in, perhaps beyond their bounds; NaN where none fits."""
        flat, length = designs.reshape(-1, len(self.names)).copy(), (self.upper - self.lower)[self.columns]
        if self._linear is not None:
            flat[:, self.columns] = 0
            flat[:, self.columns] = -self._residuals(flat) @ self._linear
            return flat.reshape(designs.shape)
        flat[:, self.columns] = self.lower[self.columns] + length / 2
        active, residuals = np.arange(len(flat)), self._residuals(flat)
        for _ in range(NEWTON_STEPS):
            unsolved = (residuals != 0).any(axis=1)
            active, residuals = active[unsolved], residuals[unsolved]
            if len(active) == 0:
                break
            slopes, cells = self._slopes(flat[active], residuals), np.ix_(active, self.columns)
            with np.errstate(all="ignore"):
                solvable = np.abs(np.linalg.det(slopes)) > 0
            steps, before = np.full(residuals.shape, np.nan), flat[cells]
            steps[solvable] = np.linalg.solve(slopes[solvable], residuals[solvable, :, None])[..., 0]
            flat[cells] = before - steps * length
            residuals = self._residuals(flat[active])
            if (undefined := ~np.isfinite(residuals).all(axis=1) & solvable).any():  # such as the log of a negative
                inside = np.clip(flat[cells], self.lower[self.columns], self.upper[self.columns])
                flat[cells] = np.where(undefined[:, None], before + SHORT_OF_BOUND * (inside - before), flat[cells])
                residuals = self._residuals(flat[active])
            moving = np.abs(steps).max(axis=1) > SOLVED
            active, residuals = active[moving], residuals[moving]
        flat[np.ix_(active, self.columns)] = np.nan
        return flat.reshape(designs.shape)

    @cached_property
    def _for_stand_ins(self) -> dict[int, "Elimination"]:
        is_replaced = self.columns == self.may_be_off
        return {j: replace(self, columns=np.where(is_replaced, j, self.columns)) for j in self.stand_ins}

    @cached_property
    def _linear(self) -> Floats | None:
        """From residuals to the derived variables, if their slopes are constant, as in a sum. That needs no Newton."""
        probes = np.random.default_rng(0).uniform(self.lower, self.upper, (PROBES, len(self.names)))
        units = np.vstack([np.zeros(len(self.names)), np.eye(len(self.names))[self.columns]])
        at_zero, *at_ones = self._residuals(units)
        with np.errstate(all="ignore"):
            slopes, cleared = np.array(at_ones) - at_zero, probes * ~units.any(axis=0)
            changes, expected = self._residuals(probes) - self._residuals(cleared), probes[:, self.columns] @ slopes
            is_linear = (np.abs(changes - expected) <= 1e-12 * np.abs(expected).max(axis=0)).all()
        return np.linalg.inv(slopes) if is_linear and np.linalg.det(slopes) else None

    def _residuals(self, designs: Floats) -> Floats:
        values = dict(zip(self.names, designs.T, strict=True))
        return np.column_stack([equality.residual(values, rounding=0) for equality in self.equalities])

    def _slopes(self, designs: Floats, here: Floats) -> Floats:
        """For each design, the matrix of each residual's change per range of each derived variable."""
        steps = DIFFERENCE_STEP * (self.upper - self.lower) * (np.arange(len(self.names)) == self.columns[:, None])
        with np.errstate(all="ignore"):
            return np.stack([(self._residuals(designs + step) - here) / DIFFERENCE_STEP for step in steps], axis=2)
