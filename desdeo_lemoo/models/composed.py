"""Models of a simulation's outputs, with its formulas applied to what they predict (Astudillo and Frazier 2019).

`abs(viscosity - 350)` has a kink and a floor, which no smooth model follows. The viscosity has neither.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.models.gaussian.process import GaussianProcess
from desdeo_lemoo.models.gaussian.warp import Warp
from desdeo_lemoo.models.local_model import ResponseModel

DRAWS = 48
DIFFERENCE_STEP = 1e-7
ONE_DEVIATION = 0.6827
"""The share of a normal distribution within one standard deviation."""


@dataclass(frozen=True, eq=False)
class Composition:
    """From points and their outputs to the columns that a model is asked for."""

    archive: Archive
    read: Callable[[Floats], Floats]
    """Turns the archive's objectives and constraints into those columns."""
    worst: Floats
    """Each column's value where its formula cannot be computed, as for the root of a negative prediction."""

    @classmethod
    def giving(
        cls, values: Floats, signs: Floats, archive: Archive, rows: Rows, read: Callable[[Floats], Floats]
    ) -> "Composition | None":
        """None unless formulas are worth applying, and give these rows' `values`. A sign is 1 where low is good."""
        formulas = archive.formulas
        if formulas is None or (formulas.is_plain and not archive.has_errors) or not (formulas.modelled and len(rows)):
            return None
        own = read(np.hstack([archive.objectives[rows], archive.constraints[rows]]))
        if not (np.array_equal(own, values) and np.isfinite(archive.measured(rows)).all()):
            return None
        return cls(archive, read, signs * (signs * values).max(axis=0))

    def __call__(self, points: Floats, outputs: Floats) -> Floats:
        """`outputs` has a row for each point, and may have an axis of draws before that."""
        archive, formulas = self.archive, self.archive.formulas
        assert formulas is not None
        values = formulas.applied(points, outputs)
        values[..., archive.objective_count :] += archive.tolerances
        with np.errstate(all="ignore"):
            columns = self.read(values.reshape(-1, values.shape[-1])).reshape(*outputs.shape[:-1], -1)
        return np.where(np.isfinite(columns), columns, self.worst)

    def deviations(self, points: Floats, outputs: Floats, deviations: Floats) -> Floats:
        """Those of the columns, when the outputs are independent and normal."""
        return within(self(points, outputs + deviations * normal_draws(outputs.shape[1])[:, None]))

    def slopes(self, points: Floats, outputs: Floats, jacobians: Floats) -> Floats:
        """By the chain rule. Both they and the outputs' `jacobians` are shaped (points, columns, axes)."""
        count, size = points.shape
        steps = np.where(points < 0.5, DIFFERENCE_STEP, -DIFFERENCE_STEP)[:, :, None]
        moves = np.concatenate([np.zeros((count, 1, size)), steps * np.eye(size)], axis=1)
        moved = outputs[:, None] + moves @ jacobians.swapaxes(1, 2)
        values = self((points[:, None] + moves).reshape(-1, size), moved.reshape(-1, outputs.shape[1]))
        values = values.reshape(count, size + 1, -1)
        return ((values[:, 1:] - values[:, :1]) / steps).swapaxes(1, 2)


@lru_cache
def normal_draws(count: int) -> Floats:
    """Always the same, for `count` outputs. The first is zero, and the rest come in opposite pairs."""
    half = ndtri(Box.unit(count).latin_hypercube(DRAWS // 2, np.random.default_rng(0)))
    return np.vstack([np.zeros(count), half, -half])


def within(drawn: Floats) -> Floats:
    """The distance from the first draw that holds as many of the others as a standard deviation would."""
    return np.quantile(np.abs(drawn[1:] - drawn[0]), ONE_DEVIATION, axis=0)


@dataclass(frozen=True, eq=False)
class ComposedModel:
    """It stands in for a `ResponseModel`."""

    inner: ResponseModel
    composition: Composition
    centre: Floats
    spread: Floats

    @property
    def knots(self) -> Floats:
        return self.inner.knots

    @cached_property
    def error(self) -> Floats:
        return self.composition.deviations(self.centre[None], self.inner(self.centre[None]), self.inner.error)[0]

    def __call__(self, points: Floats) -> Floats:
        return self.composition(points, self.inner(points))

    def jacobian(self, point: Floats) -> Floats:
        return self.composition.slopes(point[None], self.inner(point[None]), self.inner.jacobian(point)[None])[0]

    def gradients(self, points: Floats, outputs: Rows) -> Floats:
        if len(points) == 0:
            return points
        each = [self.inner.gradients(points, np.full(len(points), j)) for j in range(len(self.inner.error))]
        return self.composition.slopes(points, self.inner(points), np.stack(each, 1))[np.arange(len(points)), outputs]


@dataclass(frozen=True, eq=False)
class ComposedProcess:
    """It stands in for a `GaussianProcess`. Its columns are not normal, so `drawn` says more than `posterior`."""

    inner: GaussianProcess
    composition: Composition
    points: Floats
    """Those fitted, with their `outputs`."""
    outputs: Floats
    signs: Floats

    def __call__(self, points: Floats) -> Floats:
        return self.composition(points, self.inner(points))

    def drawn(self, points: Floats, factor: float = 1.0, rough: bool = False) -> Floats:
        """Shaped (draws, points, columns), with `factor` times the doubt. If `rough`, the noise is part of that."""
        mean, deviation = self.inner.posterior(points)
        deviation = factor * np.hypot(deviation, rough * self.inner.warped_noise)
        warped = mean + deviation * normal_draws(mean.shape[1])[:, None]
        return self.composition(points, self.inner.warp.inverse(warped)[0])

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        drawn = self.drawn(points)
        return drawn[0], within(drawn)

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        values, deviations = self.predict(points)
        return self.signs * values, deviations

    @property
    def warp(self) -> Warp:
        """It only turns each column so that lower is better."""
        return Warp(0 * self.signs, self.signs, np.ones(len(self.signs)))

    def jacobian(self, point: Floats) -> Floats:
        return self.composition.slopes(point[None], self.inner(point[None]), self.inner.jacobian(point)[None])[0]

    def expecting(self, points: Floats) -> "ComposedProcess":
        return replace(self, inner=self.inner.expecting(points))

    @cached_property
    def noise(self) -> Floats:
        return np.median(self.composition.deviations(self.points, self.inner(self.points), self.inner.noise), axis=0)

    @property
    def warped_noise(self) -> Floats:
        return self.noise

    @cached_property
    def residuals(self) -> Floats:
        predicted = self.outputs - self.inner.residuals[: len(self.points)]
        return self.composition(self.points, self.outputs) - self.composition(self.points, predicted)

    @property
    def error(self) -> Floats:
        return np.abs(self.residuals).mean(axis=0)


LocalModel = ResponseModel | ComposedModel
Process = GaussianProcess | ComposedProcess
