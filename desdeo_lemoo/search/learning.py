"""The default learning mode: rules say where good designs lie, and models say which to evaluate."""

import numpy as np

from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.search.descent import Descent
from desdeo_lemoo.search.scout import Scout
from desdeo_lemoo.search.state import Search

ROUGH, FINE = 2e-4, 1e-7
"""The precisions, in ranges, to which every valley and the best one are followed down."""


class LearningMode:
    """Descend from the best design; when that settles, scout the rules' boxes for another valley."""

    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search
        self.scout = Scout(search)
        self.descent: Descent | None = None
        self.unpolished: Descent | None = None
        self.scouted_since = 0
        self.settled: list[int] = []
        """Where descents ended."""
        self.record: int | None = None
        """The best of those."""
        self.stretch = np.ones(search.space.dimension)

    def step(self) -> Evaluating[None]:
        if self.search.settings.models and self.search.archive.succeeded(self.search.best):
            self._choose_descent()
        if self.descent is None:
            return self._scout()
        return self.descent.step(self.search.batch())

    def _choose_descent(self) -> None:
        search, descent = self.search, self.descent
        if descent is not None and (descent.finished() or self._is_futile(descent)):
            self._settle(descent)
            self.descent = descent = None

        leader = search.best if self.record is None else self.record
        if descent is not None and search.goal.gain(leader, descent.centre) >= 0:
            leader = descent.centre
        if self.record is None and descent is None:
            search.find_penalties()
            self.descent = Descent(search, search.best, 0.3, ROUGH)
        elif leader != search.best and search.goal.gain(leader, search.best) > ROUGH / 10:
            self.descent = Descent(search, search.best, 0.05, ROUGH)  # Darwinian mode found a better place
            self.descent.stretch = self.stretch
        elif self.unpolished is not None:
            # A better valley is worth more than the last digits of this one, so scouting comes first.
            running_out = search.evaluator.remaining < 3 * search.space.dimension + 10 * search.settings.batch
            if running_out or (descent is None and self.scouted_since >= 3):
                self.descent = Descent(search, search.best, max(self.unpolished.radius, 1e-3), FINE)
                self.descent.stretch, self.unpolished = self.stretch, None

    def _settle(self, descent: Descent) -> None:
        search = self.search
        self.settled = [*self.settled[-200:], descent.centre]
        if descent.centre == search.best:
            if descent.precision == ROUGH and (
                self.record is None or search.goal.gain(self.record, search.best) > ROUGH / 10
            ):
                self.unpolished, self.scouted_since = descent, 0
            self.record, self.stretch = search.best, descent.stretch

    def _revisits(self, descent: Descent) -> bool:
        distance = np.abs(self.search.archive.points[self.settled] - descent.point).max(axis=1)
        return bool((distance < max(descent.first_radius / 6, 0.02)).any())

    def _is_futile(self, descent: Descent) -> bool:
        """Whether it is heading for a valley that is known, or has slowed far above the best."""
        behind = self.search.goal.gain(descent.centre, self.search.best)
        if descent.centre == self.search.best or not self.settled:
            return False
        return self._revisits(descent) or descent.finished(max(ROUGH, 0.1 * behind))

    def _scout(self) -> Evaluating[None]:
        search = self.search
        search.find_penalties()
        points, radius = self.scout.propose(search.archive.points[self.settled])
        rows = yield from search.evaluate(points)
        self.scouted_since += 1
        rows = rows[search.trusted(rows)]
        if len(rows) and search.settings.models:
            self.descent = Descent(search, int(search.goal.order(rows)[0]), radius, ROUGH)
