"""What the modes of one search share."""

from typing import Protocol

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows, distinct
from desdeo_lemoo.core.evaluator import Evaluating, Evaluator
from desdeo_lemoo.core.goal import Goal
from desdeo_lemoo.core.settings import Settings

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

    @property
    def best(self) -> int:
        return int(self.population[0])

    def whole_batches(self, count: int) -> int:
        return -(-count // self.settings.batch) * self.settings.batch

    def batch(self, least: int = 1) -> int:
        """Generations grow as evaluations pile up: many evaluations are cheap ones, where our own time counts."""
        dimension = self.space.dimension
        return self.whole_batches(max(least, dimension // 25, min(self.evaluator.spent // 200, dimension // 2 + 2)))

    def landmarks(self, spacing: float) -> Rows:
        """The best remembered design of each cell of a grid, best first: a converged cluster counts once."""
        rows = self.goal.order(self.memory)
        cells = np.floor(self.archive.points[rows] / spacing + self.rng.random(self.space.dimension))
        return rows[np.sort(np.unique(cells @ self.rng.random(self.space.dimension), return_index=True)[1])]

    def evaluate(self, points: Floats) -> Evaluating[Rows]:
        """Evaluate the points, and let them compete for the population."""
        known = len(self.archive)
        rows = yield from self.evaluator.evaluate(points)
        self.remember(np.arange(known, len(self.archive)))
        self.select(np.concatenate([self.population, rows]))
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
