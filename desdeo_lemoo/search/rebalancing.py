"""Free a search that has ended at an edge of the front, where one objective is far better than it need be.

The variable that trades that objective against the others can be all but flat there, so that no model finds it.
"""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.trends import pushed_up
from desdeo_lemoo.search.state import Search

# All tuned. All but the last are shares of the fitness's range.
SLACK, MOST_SLACK = 0.25, 1.5
"""An objective that is this much better than it need be suggests an edge, unless it is slack on the whole front."""
CLEAR_CHANGE = 0.02
"""A search that gains less has settled, and a loss of this much shows that the front does not run this way."""
BISECTIONS = 10


def has_settled(search: Search) -> bool:
    """Whether a design about as good as the best was known a while ago."""
    earlier = search.memory[search.memory < len(search.archive) - search.patience]
    return len(earlier) > 0 and search.goal.gain(int(search.goal.order(earlier)[0]), search.best) < CLEAR_CHANGE


class Rebalancing:
    """Moves the variable that raises the slack objective to its bound, and bisects the way back. Others stay put."""

    def __init__(self, search: Search) -> None:
        self.search, self.origin, goal = search, search.best, search.goal
        self.finished, self.is_waiting = True, False
        if goal.fitness.depends_on_set or not search.is_feasible(self.origin):
            return
        self._slopes, self._offsets = goal.fitness.planes(goal.objectives(np.array([self.origin])))
        slacks = self._slacks(self.origin)
        slacks[slacks > MOST_SLACK] = 0
        if slacks.max(initial=0) >= SLACK:
            self._plane, self._steps, self.finished = int(slacks.argmax()), 0, False
            rows, points = search.trusted_memory(), search.archive.points
            objective = self._slopes[self._plane].argmax()  # in the plane's sum, its tiny changes would be lost
            self._near = points[self.origin]
            self._far = pushed_up(self._near, points[rows], goal.objectives(rows)[:, objective])

    def step(self) -> Evaluating[None]:
        search, point = self.search, (self._near + self._far) / 2 if self._steps else self._far
        self.is_waiting = True
        rows = yield from search.evaluate(point[None])
        self._steps, self.is_waiting = self._steps + 1, False
        if len(rows) == 0 or not search.is_feasible(row := int(rows[0])):
            self.finished = True
            return
        slack, is_worse = self._slacks(row)[self._plane], search.goal.gain(self.origin, row) < -CLEAR_CHANGE
        if slack == 0:
            self._far = point
        else:
            self._near = point
        is_in_vain = slack > 0 and (is_worse or self._steps == 1)
        self.finished = is_in_vain or 0 < slack < SLACK / 2 or self._steps > BISECTIONS

    def _slacks(self, row: int) -> Floats:
        """How far each of the fitness's planes lies below the highest."""
        goal = self.search.goal
        heights = self._slopes @ goal.objectives(np.array([row]))[0] + self._offsets
        return (heights.max(initial=-np.inf) - heights) / goal.unit
