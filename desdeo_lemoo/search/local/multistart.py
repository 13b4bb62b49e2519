"""Descents on cheap local models: from the best design, and then from new starts in other valleys."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.search.local.descent import Descent
from desdeo_lemoo.search.state import Search

# All tuned.
ROUGH, FINE = 2e-4, 1e-7
"""The precisions, in ranges, to which every valley and the best one are followed down."""
FIRST_RADIUS, RESUMING_RADIUS, POLISHING_RADIUS = 0.3, 0.05, 1e-3
RESTARTS_BEFORE_POLISHING = 3
"""A better valley is worth more than the last digits of this one."""
SAME_VALLEY, SAME_VALLEY_SHARE = 0.02, 1 / 6
"""A descent is heading for a known valley when it is this near it, or within this share of its first radius."""
CATCHING_UP = 0.1
"""A descent is given up when its latest evaluations made up less than this share of its lag behind the best."""
IDLE_PER_START, CANDIDATES_PER_START = 15, 10
"""The longer nothing has been gained, the more starts are tried before one is followed down."""
REMEMBERED_VALLEYS = 200


class Multistart:
    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search
        self.valleys: list[int] = []
        """Where descents ended."""
        self._descent: Descent | None = None
        self._deepest: Descent | None = None
        """The descent that ended at the best design of its time."""
        self._restarts_until_polishing = np.inf

    def step(self, first_radius: float = FIRST_RADIUS) -> Evaluating[None]:
        """`first_radius` is that of the first descent."""
        if self.search.archive.succeeded(self.search.best):
            self._choose_descent(first_radius)
        return self._restart() if self._descent is None else self._descent.step(self.search.batch())

    @property
    def has_converged(self) -> bool:
        """Whether a descent has ended at the best design, or next to nothing above it."""
        return self._deepest is not None and not self._is_far_better(self.search.best, self._deepest.centre)

    def _choose_descent(self, first_radius: float) -> None:
        search, descent = self.search, self._descent
        if descent is not None and (descent.finished() or self._is_futile(descent)):
            self._end(descent)
            self._descent = descent = None

        known = [each.centre for each in (descent, self._deepest) if each is not None]
        lengths = None if self._deepest is None else self._deepest.lengths
        if not known:
            search.find_penalties()
            self._descent = Descent(search, search.best, first_radius, ROUGH)
        elif all(self._is_far_better(search.best, row) for row in known):  # another part found a better place
            lengths = descent.lengths if descent is not None and self._deepest is None else lengths
            self._descent = Descent(search, search.best, RESUMING_RADIUS, ROUGH, lengths)
        elif self._deepest is not None and self._restarts_until_polishing < np.inf:
            running_out = search.evaluator.remaining < 3 * search.space.dimension + 10 * search.settings.batch
            if running_out or (descent is None and self._restarts_until_polishing <= 0):
                self._descent = Descent(search, search.best, max(self._deepest.radius, POLISHING_RADIUS), FINE, lengths)
                self._restarts_until_polishing = np.inf

    def _end(self, descent: Descent) -> None:
        self.valleys = [*self.valleys[-REMEMBERED_VALLEYS:], descent.centre]
        if not self._is_far_better(self.search.best, descent.centre):
            if descent.precision == ROUGH and not self.has_converged:
                self._restarts_until_polishing = RESTARTS_BEFORE_POLISHING
            self._deepest = descent

    def _is_far_better(self, row: int, other: int) -> bool:
        return row != other and self.search.goal.gain(other, row) > ROUGH / 10

    def _is_futile(self, descent: Descent) -> bool:
        """Whether it is heading for a valley that is known, or has slowed far above the best."""
        search = self.search
        if descent.centre == search.best or not self.valleys:
            return False
        distance = np.abs(search.archive.points[self.valleys] - descent.point).max(axis=1).min()
        if distance < max(SAME_VALLEY_SHARE * descent.first_radius, SAME_VALLEY):
            return True
        return descent.finished(max(ROUGH, CATCHING_UP * search.goal.gain(descent.centre, search.best)))

    def _restart(self) -> Evaluating[None]:
        """Try the places farthest from the known valleys, and descend from the best of them."""
        search = self.search
        search.find_penalties()
        count = search.batch(min(1 + search.idle // IDLE_PER_START, 5 * search.space.dimension))
        points = search.space.snap(search.working_box().sample(CANDIDATES_PER_START * (count + 1), search.rng))
        known = np.vstack([search.archive.points[self.valleys], search.evaluator.pending])
        distance = cdist(points, known, "chebyshev").min(axis=1, initial=1.0)
        rows = yield from search.evaluate(points[np.argsort(-distance)[:count]])
        self._restarts_until_polishing -= 1
        if len(rows := rows[search.trusted(rows)]) and self._descent is None:
            self._descent = Descent(search, int(search.goal.order(rows)[0]), FIRST_RADIUS, ROUGH)
