"""End a search once more evaluations are unlikely to pay. How long it waits for a gain is up to the models' record."""

from dataclasses import dataclass, field

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Rows
from desdeo_lemoo.models.landscape import LEAST_DESIGNS
from desdeo_lemoo.search.state import CLEAR_GAIN, Search

# All tuned. Waits are multiples of `Search.patience`.
FIRST_WAIT, LATER_WAIT = 2, 0.4
"""The least: for a run's first search, whose models have not been put to a test, and for a later one."""
ERROR_PER_WAIT = 8e-4
"""As a share of the fitness's range. Models that are ten times as far off make it wait ten times as long."""
SPACING, BEST_PLACES, MOST_PLACES = 0.05, 6, 100
"""The error is that at the best few places so far apart. In a crowd of designs, each is easy to predict."""
REMEASURED_AFTER = 0.25
"""The share by which the archive must grow."""


@dataclass(eq=False)
class Stopping:
    """It lasts for one answer, whose search may go in stages."""

    longest: int
    """The most evaluations to wait."""
    is_first: bool = True
    settled: Rows = field(default_factory=lambda: NO_ROWS)
    """The designs at which earlier searches have stopped. Beside them, the waiting has been done."""
    is_hurried: bool = False
    """Whether the models' record asked for more than the `longest` wait."""

    def __post_init__(self) -> None:
        self._record, self._idle, self._seen = -1, 0, 0
        self._search: Search | None = None
        self._error, self._measure_at = np.inf, 0.0

    def is_due(self, search: Search) -> bool:
        goal, finished = search.goal, search.evaluator.finished
        self._idle += finished - self._seen * (search is self._search)
        self._search, self._seen = search, finished
        if self._record < 0 or goal.gain(self._record, search.best) > CLEAR_GAIN:
            self._record, self._idle = search.best, 0
        wait = (FIRST_WAIT if self.is_first else LATER_WAIT) * search.patience
        if self._idle < min(wait, self.longest) or not search.is_feasible(search.best):
            return False
        if all(goal.gain(row, search.best) > CLEAR_GAIN for row in self.settled.tolist()):
            wait = max(wait, search.patience * self._models_error(search) / ERROR_PER_WAIT)
        self.is_hurried = wait > self.longest
        return self._idle >= min(wait, self.longest)

    def _models_error(self, search: Search) -> float:
        if len(search.archive) >= self._measure_at:
            self._measure_at = len(search.archive) + max(search.patience, REMEASURED_AFTER * len(search.archive))
            self._error = held_out_error(search)
        return self._error


def held_out_error(search: Search) -> float:
    """How far off the fitness of a good place is when it is predicted from the others, as a share of its range."""
    goal, landscape = search.goal, search.landscape
    rows = search.best_of_each_place(SPACING)
    rows = rows[search.trusted(rows)][:MOST_PLACES]
    if not search.settings.models or len(rows) < LEAST_DESIGNS or not landscape.suits_gaussian_processes:
        return np.inf
    objectives = goal.objectives(rows)
    predicted = objectives - landscape.gaussian_process(rows, "record").residuals[: len(rows), : goal.objective_count]
    fitness = goal.fitness(objectives)
    best = np.argsort(np.abs(fitness - goal.scores(np.array([search.best]))[1]), kind="stable")[:BEST_PLACES]
    return float(np.median(np.abs(goal.fitness(predicted) - fitness)[best]) / goal.unit)
