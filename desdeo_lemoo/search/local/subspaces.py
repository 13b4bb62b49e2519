"""Learning mode for hundreds of variables: search a few random directions at a time.

Each direction moves a group of the variables together (Nayebi, Munteanu and Poloczek's HeSBO). So the few variables
that matter most are reached at once, wherever they are, and no model has more than a dozen axes.
"""

from collections.abc import Generator

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.inputs import numbered
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.result import Evaluation
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.learning import LearningMode
from desdeo_lemoo.search.sampling import first_sample_size, space_filling
from desdeo_lemoo.search.state import Search

LEAST_AXES = 200
"""With fewer, local models of all the variables are affordable, and better."""

# All tuned.
DIRECTIONS = 12
PATIENCES = 1.5
"""The evaluations of one subspace."""
FIRST_REACH, LEAST_REACH, MOST_REACH = 0.3, 1e-4, 0.5
REACH_PER_MOVE, MOST_SHRINKAGE = 2.0, 0.6
"""The next subspace reaches so many times as far as the last one's best design moved, or this share as far as it."""


class SubspaceMode:
    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search
        self._reach = FIRST_REACH
        self._generations = self._searched_subspaces()

    def step(self) -> Evaluating[None]:
        return next(self._generations)

    def _searched_subspaces(self) -> Generator[Evaluating[None], None, None]:
        search = self.search
        while not search.archive.succeeded(search.best):
            yield self._sample(search)
        while True:
            centre, directions, inner = search.archive.points[search.best].copy(), self._directions(), self._inner()
            yield self._translated(self._sample(inner), centre, directions)
            mode = LearningMode(inner)
            for _ in range(inner.evaluator.budget):
                if inner.evaluator.remaining > 0:
                    yield self._translated(mode.step(), centre, directions)
            moved = np.abs(inner.archive.designs[inner.best, 1:]).max()
            self._reach = np.clip(self._reach * max(REACH_PER_MOVE * moved, MOST_SHRINKAGE), LEAST_REACH, MOST_REACH)

    @staticmethod
    def _sample(search: Search) -> Evaluating[None]:
        count = search.whole_batches(first_sample_size(search.space))
        yield from search.evaluate(space_filling(search.space, count, search.archive.points, search.rng))

    def _directions(self) -> Floats:
        """The first leads to the population's mean, and each other moves one group. Choices are left to mutation."""
        search, rng, size = self.search, self.search.rng, self.search.space.dimension
        groups = rng.permutation(size) % (DIRECTIONS - 1) == np.arange(DIRECTIONS - 1)[:, None]
        moves = groups * rng.choice([-1, 1], size) * np.maximum(self._reach, search.space.cell)
        points = search.archive.points[search.population]
        return np.vstack([points.mean(axis=0) - points[0], moves]) * ~search.space.unordered

    def _inner(self) -> Search:
        """A search whose variables are the steps along the directions, and which knows the centre's results."""
        outer, count = self.search, self.search.goal.objective_count
        space = Space.checked([-1] * DIRECTIONS, [1] * DIRECTIONS)
        archive = Archive(space, noisy=outer.archive.noisy)
        archive.add([self._result(np.zeros(DIRECTIONS), outer.best)])
        scale = Scale(numbered("f", count), np.zeros(count, dtype=bool), np.zeros(count), np.ones(count))
        inner = Search(Evaluator(archive, 0), Goal(archive, scale, outer.goal.fitness), outer.settings, outer.rng)
        inner.evaluator.budget = inner.whole_batches(int(PATIENCES * inner.patience) + outer.settings.batch)
        inner.remember(archive.rows)
        inner.select(archive.rows)
        return inner

    def _translated(self, generation: Evaluating[None], centre: Floats, directions: Floats) -> Evaluating[None]:
        """Evaluate what the inner search asks for as designs of the real problem."""
        results: list[Evaluation] | None = None
        while True:
            try:
                steps = generation.send(results).designs  # type: ignore[arg-type]
            except StopIteration:
                return
            rows = yield from self.search.evaluate(np.clip(centre + steps @ directions, 0, 1))
            if len(rows) < len(steps):  # the budget is spent
                return
            results = [self._result(step, int(row)) for step, row in zip(steps, rows, strict=True)]

    def _result(self, step: Floats, row: int) -> Evaluation:
        goal, rows = self.search.goal, np.array([row])
        if not goal.archive.succeeded(row):
            return Evaluation(step, failure=goal.archive.failures[row])
        return Evaluation(step, goal.objectives(rows)[0], goal.constraints(rows)[0])
