"""Find the new points of a box that have the greatest expected improvement."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.search.bayesian.candidates import all_designs, mutants
from desdeo_lemoo.search.bayesian.improvement import ExpectedImprovement
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned. Steps are shares of the box.
UNIFORM, MUTANTS = 150, 50
FIRST_STEPS, REFINING_STEPS = (0.003, 0.3), (0.005, 0.15)
REFINEMENTS, PARENTS = 2, 4
WAY_TO_MINIMUM = np.array([1, 0.99, 0.9, 0.7, 0.5, 0.25])
"""Short of the models' minimum, the constraints are likelier to hold."""
MOST_ROUNDS = 16
"""A larger batch takes several points in each round, so that its cost stays bounded."""
SAME = 1e-9
"""Points this close are one design."""


@dataclass(frozen=True, eq=False)
class Acquisition:
    box: Box
    starts: Floats
    """From where the models are followed downhill."""
    chance_to_work: Callable[[Floats], Floats]
    apart: float = SAME
    """New points keep this far from the others on some axis."""

    def choose(
        self, improvement: ExpectedImprovement, count: int, taken: Floats, rng: np.random.Generator
    ) -> tuple[Floats, float]:
        """Up to `count` points, none of them `taken`, and the expected improvement of the first."""
        space = improvement.goal.archive.space
        every = all_designs(space, self.box)
        seeds = every
        if seeds is None:
            seeds = np.vstack([self._toward_minimum(start, improvement, rng) for start in self.starts])
        chosen, expected, each_round = np.empty((0, space.dimension)), 0.0, -(-count // MOST_ROUNDS)
        while len(chosen) < count:
            others = np.vstack([taken, chosen])
            if every is None:
                points, scores = self._explore(improvement, seeds, others, rng)
            else:
                points, scores = every, self._scores(improvement, every, others)
            picks = self._best_apart(points, scores, min(each_round, count - len(chosen)))
            if len(picks) == 0:
                break
            expected = expected if len(chosen) else float(np.exp(scores.max()))
            chosen = np.vstack([chosen, picks])
            if len(chosen) < count:
                improvement = improvement.expecting(picks[:1])
        return chosen, expected

    def _toward_minimum(self, start: Floats, improvement: ExpectedImprovement, rng: np.random.Generator) -> Floats:
        start = np.clip(start, self.box.lower, self.box.upper)
        space = improvement.goal.archive.space
        minimum = Surrogate(improvement.goal, improvement.process).minimise(start, self.box, rng)
        way = start + WAY_TO_MINIMUM[:, None] * (minimum - start)
        return space.snap(np.vstack([np.where(space.cell > 0, minimum, way), start]))

    def _explore(
        self, improvement: ExpectedImprovement, seeds: Floats, others: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Candidates and their scores: the seeds, random points, and a few generations of mutants."""
        space, box = improvement.goal.archive.space, self.box
        near = mutants(space, seeds[[0, -1]], MUTANTS, FIRST_STEPS, box, rng)
        points = np.vstack([seeds, space.snap(box.sample(UNIFORM, rng)), near])
        scores = self._scores(improvement, points, others)
        for _ in range(REFINEMENTS):
            near = mutants(space, points[np.argsort(-scores)[:PARENTS]], MUTANTS, REFINING_STEPS, box, rng)
            points, scores = np.vstack([points, near]), np.append(scores, self._scores(improvement, near, others))
        return points, scores

    def _scores(self, improvement: ExpectedImprovement, points: Floats, others: Floats) -> Floats:
        scores = improvement.log(points) + np.log(self.chance_to_work(points) + 1e-300)
        new = cdist(points, others, "chebyshev").min(axis=1, initial=np.inf) >= self.apart
        return np.where(new, np.nan_to_num(scores, nan=-1e300, neginf=-1e300), -np.inf)

    def _best_apart(self, points: Floats, scores: Floats, count: int) -> Floats:
        picks: list[Floats] = []
        while len(picks) < count and scores.max(initial=-np.inf) > -np.inf:
            picks.append(points[scores.argmax()])
            close = np.abs(points - picks[-1]).max(axis=1) < max(self.apart, REFINING_STEPS[1] * self.box.width.min())
            scores = np.where(close, -np.inf, scores)
        return np.reshape(picks, (-1, points.shape[1]))
