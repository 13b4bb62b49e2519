"""What the modes of one search share."""

from typing import Protocol

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Mask, Rows, distinct, first_of_each
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal

MEMORY = 1500
"""Models and rules look at about this many designs, so that their cost does not grow with the archive."""


class Search:
    def __init__(self, evaluator: Evaluator, goal: Goal, settings: Settings, rng: np.random.Generator) -> None:
        self.evaluator = evaluator
        self.archive = evaluator.archive
        self.space = self.archive.space
        self.goal = goal
        self.settings = settings
        self.rng = rng
        self.population = NO_ROWS
        """Best first."""
        self.past_populations: list[Rows] = []
        self.memory = NO_ROWS
        self.landscape = Landscape(goal)
        self.idle = 0
        """Evaluations since the last gain worth having."""

    @property
    def best(self) -> int:
        return int(self.population[0])

    def whole_batches(self, count: int) -> int:
        return -(-count // self.settings.batch) * self.settings.batch

    def batch(self, least: int = 1) -> int:
        """Generations grow as evaluations pile up without gain: then our own time counts for more than they do."""
        dimension = self.space.dimension
        grown = min(len(self.archive) // 200, self.evaluator.spent // (dimension + 10))
        grown = min(max(grown, self.idle // (8 * dimension + 20)), dimension // 2 + 2)
        return self.whole_batches(max(least, dimension // 25, grown))

    def one_per_cell(self, side: float) -> Rows:
        """The best remembered design in each cell of a grid, best first."""
        rows = self.goal.order(self.memory)
        cells = np.floor(self.archive.points[rows] / side) @ self.rng.random(self.space.dimension)
        return rows[first_of_each(cells)]

    def landmarks(self, spacing: float) -> Rows:
        """Remembered designs that have no better landmark within `spacing`, best first."""
        rows = self.one_per_cell(spacing / 2)[:400]  # cheaply, before the exact pass
        crowded = cdist(self.archive.points[rows], self.archive.points[rows], "chebyshev") < spacing
        kept = np.ones(len(rows), dtype=bool)
        for i in range(len(rows)):
            if kept[i]:
                kept[i + 1 :] &= ~crowded[i, i + 1 :]
        return rows[kept]

    def trusted(self, rows: Rows) -> Mask:
        """Which rows are fit for a model. The best design is, even if its values look like a penalty."""
        return self.landscape.trusted(rows, keep=self.best)

    def trusted_memory(self) -> Rows:
        return self.memory[self.trusted(self.memory)]

    def find_penalties(self) -> None:
        self.landscape.find_penalties(self.one_per_cell(0.1))

    def evaluate(self, points: Floats) -> Evaluating[Rows]:
        """Evaluate the points, and let them compete for the population."""
        known, leader = len(self.archive), self.population[:1]
        rows = yield from self.evaluator.evaluate(points)
        self.remember(np.arange(known, len(self.archive)))
        self.select(np.concatenate([self.population, rows]))
        gained = len(leader) and leader[0] != self.best and self.goal.gain(int(leader[0]), self.best) > 1e-4
        self.idle = 0 if gained else self.idle + len(self.archive) - known
        return rows

    def select(self, rows: Rows) -> None:
        self.population = self.goal.order(distinct(rows))[: self.settings.population_size]

    def remember(self, rows: Rows) -> None:
        """When the memory is full, keep the best, the latest and a random share of the rest."""
        self.memory = np.concatenate([self.memory, rows])
        share = max(MEMORY // 4, 4 * self.space.dimension)
        if len(self.memory) > 4 * share:
            best, latest = self.goal.order(self.memory)[:share], self.memory[-share:]
            self.memory = np.unique([*best, *latest, *self.rng.choice(self.memory, share)])


class Mode(Protocol):
    """A way to make one generation."""

    name: str

    def step(self) -> Evaluating[None]: ...
