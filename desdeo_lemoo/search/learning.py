"""The default learning mode: rules say where good designs lie, and models say which to evaluate."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.evaluator import Evaluating
from desdeo_lemoo.learners.rule_learners import rule_learner
from desdeo_lemoo.learners.rules import learn_rules
from desdeo_lemoo.search.descent import Descent
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.surrogate import Surrogate

ROUGH, FINE = 2e-4, 1e-7
"""The precisions, in ranges, to which every valley and the best one are followed down."""
CANDIDATES = 200


class LearningMode:
    """Descend from the best design; when that settles, scout the rules' boxes for another valley."""

    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search
        self.descent: Descent | None = None
        self.unpolished: Descent | None = None
        self.scouted_since = 0
        self.settled: list[int] = []
        """Where descents ended."""
        self.record: int | None = None
        """The best of those."""

    def step(self) -> Evaluating[None]:
        if self.search.settings.models and self.search.archive.succeeded(self.search.best):
            self._choose_descent()
        if self.descent is None:
            return self._scout()
        return self.descent.step(self.search.batch())

    def _choose_descent(self) -> None:
        search, descent = self.search, self.descent
        if descent is not None and (descent.finished() or self._is_futile(descent)):
            self.settled = [*self.settled[-200:], descent.centre]
            if descent.centre == search.best:
                self.record, self.scouted_since = descent.centre, 0
                self.unpolished = descent if descent.precision > FINE else None
            self.descent = descent = None

        leader = search.best if self.record is None else self.record
        if descent is not None and search.goal.gain(leader, descent.centre) >= 0:
            leader = descent.centre
        if self.record is None and descent is None:
            self.descent = Descent(search, search.best, 0.3, ROUGH)
        elif leader != search.best and search.goal.gain(leader, search.best) > ROUGH / 10:
            self.descent = Descent(search, search.best, 0.05, ROUGH)  # Darwinian mode found a better place
        elif self.unpolished is not None:
            # A better valley is worth more than the last digits of this one, so scouting comes first.
            running_out = search.evaluator.remaining < 3 * search.space.dimension + 10 * search.settings.batch
            if running_out or (descent is None and self.scouted_since >= 3):
                self.descent = Descent(search, search.best, max(self.unpolished.radius, 1e-3), FINE)
                self.unpolished = None

    def _is_futile(self, descent: Descent) -> bool:
        """Whether it is heading for a valley that is known, or has slowed far above the best."""
        search = self.search
        if descent.centre == search.best or not self.settled:
            return False
        known = search.archive.points[self.settled]
        if np.abs(known - descent.point).max(axis=1).min() < descent.first_radius / 6:
            return True
        return descent.finished(max(ROUGH, 0.1 * search.goal.gain(descent.centre, search.best)))

    def _scout(self) -> Evaluating[None]:
        """Draw designs from the rules' boxes, and evaluate those that the models rank best."""
        search, settings, rng = self.search, self.search.settings, self.search.rng
        # Valleys are told apart at some scale; which one is unknown, so each attempt draws its own.
        spacing = float(np.exp(rng.uniform(np.log(0.02), np.log(0.3)))) if settings.models else 1e-9
        landmarks = search.landmarks(spacing)
        boxes = self._promising_boxes(landmarks) if settings.rules else []
        boxes = boxes or [Box.unit(search.space.dimension)]
        count = search.batch(least=2 if settings.models else settings.population_size // 2)
        points = np.vstack([box.sample(max(CANDIDATES, 4 * count) // len(boxes) + 1, rng) for box in boxes])
        points = rng.permutation(search.space.snap(points))
        if not settings.models or not search.archive.succeeded(search.best):
            yield from search.evaluate(points[:count])
            return

        radius = float(np.clip(np.mean([box.width.mean() for box in boxes]) / 2, 0.02, 0.3))
        rows = yield from search.evaluate(self._screened(points, landmarks, count, radius))
        self.scouted_since += 1
        rows = rows[search.archive.succeeded(rows)]
        if len(rows):
            self.descent = Descent(search, int(search.goal.order(rows)[0]), radius, ROUGH)

    def _promising_boxes(self, landmarks: Rows) -> list[Box]:
        """Rules that tell the H-group from the designs behind it, closed by the spread of what they cover."""
        search = self.search
        most = max(search.settings.split * len(landmarks), 4) if search.settings.models else search.settings.population_size
        size = int(np.exp(search.rng.uniform(np.log(4), np.log(most)))) if search.settings.models else int(most)
        rows = landmarks[: 6 * size]
        points, high = search.archive.points[rows], (np.arange(len(rows)) < size) & search.archive.succeeded(rows)
        boxes = []
        for rule in learn_rules(rule_learner(search.settings.learner), points, high, search.rng):
            covered = Box.spanning(points[high & rule.box.contains(points)])
            room = 0.25 * np.ptp(points[high], axis=0) + 0.25 * np.ptp(points[high], axis=0).mean() + search.space.cell
            closed = Box(covered.lower - room, covered.upper + room).intersection(rule.box).clipped()
            boxes += [closed] * max(round(8 * rule.precision * rule.recall), 1)
        return boxes

    def _screened(self, points: Floats, landmarks: Rows, count: int, radius: float) -> Floats:
        """Among the candidates that are farthest from all known valleys, the best by the models."""
        search = self.search
        if self.settled:
            distance = cdist(points, search.archive.points[self.settled]).min(axis=1)
            points = points[distance >= np.median(distance)]
        surrogate = Surrogate.around(search.goal, np.append(landmarks, search.best), points.mean(axis=0), radius / 8)
        return points[surrogate.order(points)[:count]]
