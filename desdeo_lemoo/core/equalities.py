"""Equalities between variables. Each is met exactly, by solving it for one variable, which the search then leaves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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
        A variable that must be able to take an `exact` value cannot be solved for, unless it is discrete.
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
                if exact[j] and has_real:
                    continue
                extended = cls(names, (*plan.equalities, equality), np.append(plan.columns, j), lower, upper)
                slopes = extended._slopes(probes, extended._residuals(probes))
                effects = np.linalg.det(slopes[np.isfinite(slopes).all(axis=(1, 2))])
                if len(effects) and ((effects > 0).all() or (effects < 0).all()):
                    # The variable with the most effect can make up for the most that the others do.
                    options.append((not exact[j], float(f"{np.median(np.abs(effects)):.4g}"), j, extended))
            if options:
                plan = max(options, key=lambda option: option[:3])[3]
            elif has_real and all(exact[j] for j in used if not variables[j].discrete):
                raise InputError(
                    f"One variable must follow from {equality.text!r}, and would then never be exactly off or on its "
                    "bound. Give each of its variables a `step`, or add one that is always present."
                )
            elif has_real:
                raise InputError(
                    f"The equality {equality.text!r} does not fix any one variable: it has several solutions, or it "
                    "repeats another. Solve it for a variable, or allow a tolerance, as in 'abs(a**2 - b**2) <= 0.01'."
                )
        return plan

    def solved(self, designs: Floats) -> Floats:
        """The designs with the derived variables filled in, perhaps beyond their bounds; NaN where none fits."""
        flat, length = designs.reshape(-1, len(self.names)).copy(), (self.upper - self.lower)[self.columns]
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

    def _residuals(self, designs: Floats) -> Floats:
        values = dict(zip(self.names, designs.T, strict=True))
        return np.column_stack([equality.residual(values, rounding=0) for equality in self.equalities])

    def _slopes(self, designs: Floats, here: Floats) -> Floats:
        """For each design, the matrix of each residual's change per range of each derived variable."""
        steps = DIFFERENCE_STEP * (self.upper - self.lower) * (np.arange(len(self.names)) == self.columns[:, None])
        with np.errstate(all="ignore"):
            return np.stack([(self._residuals(designs + step) - here) / DIFFERENCE_STEP for step in steps], axis=2)
