"""The goal as models see it, and its best point in a box."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.model import Model
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.candidates import all_designs, with_other_choices
from desdeo_lemoo.search.subproblem import solve

ROUNDINGS = 32
"""Random ways to round the discrete variables, among which the models choose."""


@dataclass(frozen=True, eq=False)
class Surrogate:
    goal: Goal
    model: Model
    planes: Floats | None = None
    """Rows (normal, offset) that keep a search away from barriers."""

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        outputs = self.model(points)
        return outputs[:, : self.goal.objective_count], outputs[:, self.goal.objective_count :]

    def scores(self, points: Floats) -> tuple[Floats, Floats]:
        objectives, constraints = self.predict(points)
        if self.planes is not None:
            constraints = np.hstack([constraints, points @ self.planes[:, :-1].T + self.planes[:, -1]])
        return np.maximum(-constraints, 0).sum(axis=1), self.goal.fitness(objectives)

    def order(self, points: Floats) -> Rows:
        return np.lexsort(self.scores(points)[::-1])

    def minimise(self, start: Floats, box: Box, rng: np.random.Generator, margin: Floats | float = 0.0) -> Floats:
        """The best allowed point of the box, `margin` inside each constraint. Discrete values are rounded last."""
        space = self.goal.archive.space
        if (every := all_designs(space, box)) is not None:
            return every[self.order(every)[0]] if len(every) else start

        def solved(first: Floats, within: Box) -> Floats:
            return solve(self.goal, self.model, first, within, rng, margin, self.planes)

        point, discrete = solved(start, box), space.cell > 0
        if not discrete.any() and space.listed is None:
            return space.snap(point)
        roundings = point + space.cell * rng.uniform(-0.5, 0.5, (ROUNDINGS, len(point)))
        roundings = np.clip(with_other_choices(space, roundings, box, rng), box.lower, box.upper)
        options = np.vstack([space.snap(np.vstack([point, roundings])), start])
        best = options[self.order(options)[0]]
        if discrete.all() or space.listed is not None:
            return best
        # The real variables are solved for again, beside the likeliest values of the others.
        starts = np.where(discrete, [best, options[0], start], point)
        pinned = [Box(np.where(discrete, p, box.lower), np.where(discrete, p, box.upper)) for p in starts]
        options = space.snap(np.array([solved(starts[i], pinned[i]) for i in first_of_each(starts)]))
        return options[self.order(options)[0]]
