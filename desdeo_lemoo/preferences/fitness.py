"""Fitness functions. They take normalised objectives, one row per design; lower is better."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.core.pareto import front_ranks, greedy_contributions
from desdeo_lemoo.core.scale import EPSILON, Scale

RHO = 1e-6
"""The weight of the sum in equation 2 of the XLEMOO paper."""
AUGMENTATION = 1e-4  # tuned
"""The same for a solver, which cannot see a slope of `RHO` and would leave the other objectives slack."""
DIFFERENCE_STEP = 1e-7
SAME_SLOPE_DIGITS = 5


class Fitness:
    """Subclass this and define `__call__`."""

    depends_on_set: ClassVar[bool] = False

    def __call__(self, objectives: Floats) -> Floats:
        raise NotImplementedError

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        """Slopes and offsets whose maximum follows the fitness around the given points.

        A kinked fitness becomes a smooth problem in this form. Tangent planes are exact for the usual
        achievement functions, and close for any other convex one.
        """
        count, size = near.shape
        step = DIFFERENCE_STEP
        values = self(near)
        moved = self((near[:, None] + step * np.eye(size)).reshape(-1, size)).reshape(count, size)
        with np.errstate(invalid="ignore"):
            slopes = (moved - values[:, None]) / step
            offsets = values - (slopes * near).sum(axis=1)
            slack = 10 * step * np.abs(slopes).max(initial=0)
            below = (near @ slopes.T + offsets <= values[:, None] + slack).all(axis=0)
        below[0] = True
        keep = np.flatnonzero(below & np.isfinite(offsets))
        unit = np.abs(slopes[keep]).max(initial=1e-300)
        keep = keep[np.unique(np.round(slopes[keep] / unit, SAME_SLOPE_DIGITS), axis=0, return_index=True)[1]]
        return slopes[keep], offsets[keep]


@dataclass(frozen=True, eq=False)
class Achievement(Fitness):
    """Equation 2 of the XLEMOO paper, for a normalised reference point."""

    reference: Floats
    rho: float = RHO
    origin: float = 0.0
    """The equation sums the objectives from zero, not from the ideal; this is the difference."""

    @classmethod
    def toward(cls, reference: Floats, scale: Scale) -> "Achievement":
        return cls(scale.normalise(reference), origin=float((scale.sign * scale.ideal / scale.range).sum()))

    def __call__(self, objectives: Floats) -> Floats:
        worst = (objectives - self.reference).max(axis=1)
        return (worst + self.rho * (objectives.sum(axis=1) + self.origin)) / (1 + EPSILON)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        return np.eye(len(self.reference)) + max(self.rho, AUGMENTATION), -self.reference


@dataclass(frozen=True, eq=False)
class UserFitness(Fitness):
    """A desdeo-tools scalarising function or the user's own. Like DESDEO, it negates what is maximised."""

    function: Callable[[Floats, Floats], Any]
    reference: Floats
    scale: Scale

    def __call__(self, objectives: Floats) -> Floats:
        sign = self.scale.sign
        values = np.asarray(self.function(sign * self.scale.restore(objectives), sign * self.reference), float)
        if values.size != len(objectives):
            raise InputError(
                f"The fitness function must return one value per row: got {values.size} for {len(objectives)}."
            )
        return np.where(np.isfinite(values), values, np.inf).ravel()


@dataclass(frozen=True, eq=False)
class WeightedSum(Fitness):
    weights: Floats

    def __call__(self, objectives: Floats) -> Floats:
        return (objectives * self.weights).sum(axis=1)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        return self.weights[None], np.zeros(1)


@dataclass(frozen=True, eq=False)
class WorstLoss(Fitness):
    """The largest loss against `origin`, in tolerances. It is at most 1 for a good design."""

    origin: Floats
    tolerance: Floats

    def __call__(self, objectives: Floats) -> Floats:
        return ((objectives - self.origin) / self.tolerance).max(axis=1)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        return np.diag(1 / self.tolerance), -self.origin / self.tolerance


@dataclass(frozen=True)
class HypervolumeContribution(Fitness):
    """The front number, less the volume that a design adds to the first front."""

    depends_on_set: ClassVar[bool] = True
    survivors: int

    def __call__(self, objectives: Floats) -> Floats:
        fitness = front_ranks(objectives).astype(float)
        first = fitness == 0
        fitness[first] = -greedy_contributions(objectives[first], self.survivors)
        return fitness


@dataclass(frozen=True, eq=False)
class HighestPlane(Fitness):
    """The greatest of some linear functions of the objectives."""

    slopes: Floats
    offsets: Floats

    @classmethod
    def achievement(cls, reference: Floats, direction: Floats | float = 1.0) -> "HighestPlane":
        """How far along `direction` a design lies behind the reference point. An objective with NaN is free."""
        counted = ~np.isnan(reference)
        weights = np.ones(len(reference)) / direction
        weights /= weights[counted].min()
        return cls(np.diag(weights)[counted] + AUGMENTATION, -(weights * reference)[counted])

    def __call__(self, objectives: Floats) -> Floats:
        return (objectives @ self.slopes.T + self.offsets).max(axis=1)

    def planes(self, near: Floats) -> tuple[Floats, Floats]:
        return self.slopes, self.offsets
