"""The goal as local models see it, and its best point in a box."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.model import Model
from desdeo_lemoo.models.solver import Differentiable, slsqp
from desdeo_lemoo.preferences.goal import Goal


@dataclass(frozen=True, eq=False)
class Surrogate:
    goal: Goal
    model: Model
    planes: Floats | None = None
    """Rows (normal, offset) that keep a search away from barriers."""

    @cached_property
    def objective_count(self) -> int:
        return self.goal.objectives(NO_ROWS).shape[1]

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        outputs = self.model(points)
        return outputs[:, : self.objective_count], outputs[:, self.objective_count :]

    def scores(self, points: Floats) -> tuple[Floats, Floats]:
        objectives, constraints = self.predict(points)
        if self.planes is not None:
            constraints = np.hstack([constraints, points @ self.planes[:, :-1].T + self.planes[:, -1]])
        return np.maximum(-constraints, 0).sum(axis=1), self.goal.fitness(objectives)

    def order(self, points: Floats) -> Rows:
        return np.lexsort(self.scores(points)[::-1])

    def minimise(self, start: Floats, box: Box, rng: np.random.Generator, margin: Floats | float = 0.0) -> Floats:
        """The best point of the box, `margin` inside each constraint. Integers are rounded last."""
        space = self.goal.archive.space
        point = self._descend(start, box, rng, margin)
        whole = space.cell > 0
        if not whole.any():
            return point
        cells = np.where(whole, space.cell, 0)
        options = space.snap(np.clip(point + cells * rng.uniform(-0.5, 0.5, (32, len(point))), box.lower, box.upper))
        options = np.vstack([space.snap(point), options, start])
        best = options[self.order(options)[0]]
        if whole.all():
            return best
        pinned = [Box(np.where(whole, p, box.lower), np.where(whole, p, box.upper)) for p in (best, options[0], start)]
        distinct = {pin.lower.tobytes(): pin for pin in pinned}.values()
        options = np.array([self._descend(np.clip(point, p.lower, p.upper), p, rng, margin) for p in distinct])
        return options[self.order(options)[0]]

    def _descend(self, start: Floats, box: Box, rng: np.random.Generator, margin: Floats | float) -> Floats:
        """Minimise t + penalty * s, where t bounds the fitness's planes and s the violations."""
        free = np.flatnonzero(box.width > 0)
        width, count, size = box.width[free], self.objective_count, len(free)
        sample = self.model(np.vstack([start, box.sample(16, rng)]))
        slopes, offsets = self.goal.fitness.planes(sample[:, :count])
        if size == 0 or len(slopes) == 0:
            return start
        heights = sample[:, :count] @ slopes.T + offsets
        level = heights[0].max()
        # Both are scaled by their change over the box, so that the solver's tolerance means the same at any size.
        unit = max(np.ptp(heights.max(axis=1)), 1e-12)
        ranges = np.maximum(np.ptp(sample[:, count:], axis=0), 1e-300)
        near = np.flatnonzero(sample[:, count:].min(axis=0) - margin < 2 * ranges)
        mix = np.zeros((len(slopes) + len(near), sample.shape[1]))
        mix[: len(slopes), :count] = -slopes / unit
        mix[len(slopes) + np.arange(len(near)), count + near] = 1 / ranges[near]
        shift = np.concatenate([(level - offsets) / unit, -(margin / ranges)[near] - 1e-7])
        slack = np.repeat(np.eye(2), [len(slopes), len(near)], axis=0)
        cost = np.concatenate([np.zeros(size), [1, 100]])

        def point(v: Floats) -> Floats:
            moved = start.copy()
            moved[free] = box.lower[free] + width * v[:size]
            return moved

        violation = max(0, -(mix @ sample[0] + shift)[len(slopes) :].min(initial=0))
        constraints: list[Differentiable] = [
            (
                lambda v: mix @ self.model(point(v)[None])[0] + shift + slack @ v[size:],
                lambda v: np.hstack([mix @ self.model.jacobian(point(v))[:, free] * width, slack]),
            )
        ]
        if self.planes is not None and len(self.planes):
            normals, ends = self.planes[:, :-1], self.planes[:, -1]
            rates = np.hstack([normals[:, free] * width, np.zeros((len(ends), 2))])
            constraints.append((lambda v: normals @ point(v) + ends - 1e-6, lambda v: rates))
        first = np.concatenate([np.clip((start - box.lower)[free] / width, 0, 1), [0, violation]])
        bounds = [*[(0.0, 1.0)] * size, (None, None), (0.0, None)]
        v = slsqp((lambda v: cost @ v, lambda v: cost), first, bounds, constraints, tolerance=1e-7)
        # A variable that the solver leaves a rounding error from a face belongs on it.
        v = np.where(v < 1e-9, 0, np.where(v > 1 - 1e-9, 1, v))
        return np.clip(point(v), box.lower, box.upper)
