"""What the modes of one search share."""

from typing import Protocol

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Mask, Rows, distinct, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal

MEMORY = 1500
"""Models and rules look at about this many designs, so that their cost does not grow with the archive."""
WORTHWHILE = 1e-4  # tuned
"""A smaller gain, as a share of the fitness's range, counts as none when the search decides what to try next."""
CLEAR_GAIN = 2e-3  # tuned
"""A smaller one is no reason for a user to spend more."""

# When generations grow. All tuned.
ARCHIVE_PER_DESIGN = 200
IDLE_PATIENCES_PER_DESIGN = 6
AXES_PER_DESIGN = 25
PENDING_PER_DESIGN = 8
"""With many workers, choosing each design alone would keep them waiting."""

PENALTY_SPACING = 0.1
MOST_PLACES = 400


def patience(space: Space, settings: Settings) -> int:
    """The evaluations in which a local model can be renewed in every direction. Other spans are multiples of it."""
    return space.dimension + 4 + settings.batch


class Search:
    """The population, the designs that models may look at, and the one way to evaluate more."""

    def __init__(
        self,
        evaluator: Evaluator,
        goal: Goal,
        settings: Settings,
        rng: np.random.Generator,
        earlier: Landscape | None = None,
    ) -> None:
        self.evaluator = evaluator
        self.archive = evaluator.archive
        self.space = self.archive.space
        self.goal = goal
        self.settings = settings
        self.rng = rng
        self.patience = patience(self.space, settings)
        self.population = NO_ROWS
        """Best first."""
        self.past_populations: list[Rows] = []
        self.memory = NO_ROWS
        self.landscape = Landscape(goal, earlier)
        self.idle = 0
        """Evaluations since the last gain worth having."""
        self._seen, self._edits = len(self.archive), self.archive.edits

    @property
    def best(self) -> int:
        return int(self.population[0])

    def whole_batches(self, count: int) -> int:
        return -(-count // self.settings.batch) * self.settings.batch

    def batch(self, least: int = 1) -> int:
        """Generations grow as evaluations pile up without gain: then our own time counts for more than they do."""
        dimension = self.space.dimension
        by_archive = min(len(self.archive) // ARCHIVE_PER_DESIGN, self.evaluator.spent // self.patience)
        grown = min(max(by_archive, self.idle // (IDLE_PATIENCES_PER_DESIGN * self.patience)), dimension // 2 + 2)
        by_workers = len(self.evaluator.log.under_way) // PENDING_PER_DESIGN
        return self.whole_batches(max(least, dimension // AXES_PER_DESIGN, grown, by_workers))

    def rows_since_gain(self) -> int:
        rows = np.sort(self.population)
        first = next((row for row in rows.tolist() if self.goal.gain(row, self.best) <= CLEAR_GAIN), len(self.archive))
        return int((self.archive.rows > first).sum())

    def is_feasible(self, row: int) -> bool:
        """By the goal's constraints, which can be more than the problem's."""
        return bool(self.goal.scores(np.array([row]))[0][0] == 0)

    def best_of_each_place(self, spacing: float) -> Rows:
        """Remembered designs that have no better one of the result within `spacing`, best first."""
        return self.landscape.spaced(self._one_per_cell(spacing / 2)[:MOST_PLACES], spacing)

    def working_box(self) -> Box:
        """Where the rules say that the problem works. Darwinian mode ignores it, and so finds out if one is wrong."""
        if not self.settings.rules or self.trusted(self.memory).all():
            return Box.unit(self.space.dimension)
        return self.landscape.thresholds(self.memory, keep=self.best).trial(self.space.cell)

    def trusted(self, rows: Rows) -> Mask:
        """Which rows are fit for a model. The best design is, even if its values look like a penalty."""
        return self.landscape.trusted(rows, keep=self.best)

    def trusted_memory(self) -> Rows:
        return self.memory[self.trusted(self.memory)]

    def find_penalties(self) -> None:
        self.landscape.find_penalties(self._one_per_cell(PENALTY_SPACING))

    def evaluate(self, points: Floats) -> Evaluating[Rows]:
        """Evaluate the points, and let them compete for the population. Other steps may go on meanwhile."""
        rows = yield from self.evaluator.evaluate(self._resolved(points))
        self.observe(rows)
        return rows

    def observe(self, known: Rows = NO_ROWS) -> None:
        """Take in all new results, whoever asked for them. The `known` rows compete for the population too."""
        archive, leader, new = self.archive, self.population[:1], self.archive.rows[self._seen :]
        if self._edits != archive.edits:
            self.memory = self.population = archive.counted(self.memory)
        elif len(new) + len(known) == 0:
            return
        self._seen, self._edits = len(archive), archive.edits
        self.remember(new)
        new = new[np.array([archive.settled(archive.designs[row]) in (row, None) for row in new], bool)]
        self.select(archive.counted(np.concatenate([self.population, known, new])))
        gained = len(leader) and leader[0] != self.best and self.goal.gain(int(leader[0]), self.best) > WORTHWHILE
        self.idle = 0 if gained else self.idle + len(new)

    def select(self, rows: Rows) -> None:
        self.population = self.goal.order(distinct(rows))[: self.settings.population_size]

    def remember(self, rows: Rows) -> None:
        """When the memory is full, keep the best, the latest and a random share of the rest."""
        self.memory = np.concatenate([self.memory, self.archive.counted(rows)])
        share = max(MEMORY // 4, 4 * self.space.dimension)
        if len(self.memory) > 4 * share:
            best, latest = self.goal.order(self.memory)[:share], self.memory[-share:]
            self.memory = np.unique([*best, *latest, *self.rng.choice(self.memory, share)])

    def _resolved(self, points: Floats) -> Floats:
        """Without those that differ from another design by less than `Settings.resolution`."""
        if not self.settings.resolution:
            return points
        points, others = self.space.snap(points), np.vstack([self.archive.points[self.memory], self.evaluator.pending])
        least = np.where(self.space.cell > 0, self.space.cell / 2, self.settings.resolution)
        for point in points[:, None] / least:
            if cdist(point, others / least, "chebyshev").min(initial=np.inf) >= 1 - 1e-6:
                others = np.vstack([others, point * least])
        return others[len(self.memory) + len(self.evaluator.pending) :]

    def _one_per_cell(self, side: float) -> Rows:
        """The best remembered design in each cell of a grid, best first."""
        rows = self.goal.order(self.memory)
        cells = np.floor(self.archive.points[rows] / side) @ self.rng.random(self.space.dimension)
        return rows[first_of_each(cells)]


class Mode(Protocol):
    """A way to make one generation."""

    name: str

    def step(self) -> Evaluating[None]: ...
