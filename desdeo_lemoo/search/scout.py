"""Look for another valley: draw designs from the rules' boxes, and let the models choose among them."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.rule_learners import rule_learner
from desdeo_lemoo.models.rules import ScoredBox, learn_rules
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.surrogate import Surrogate

CANDIDATES = 200


class Scout:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.attempts = 0

    def propose(self, valleys: Floats) -> tuple[Floats, float]:
        """Designs to evaluate, and the radius for a descent from the best of them."""
        search, settings, rng = self.search, self.search.settings, self.search.rng
        self.attempts += 1
        if not settings.models:
            boxes = self._promising_boxes(search.goal.order(search.memory), settings.population_size, 0.0)
            return self._draw(boxes, search.batch(settings.population_size // 2)), 0.0

        # The longer scouting has been in vain, the more starts are tried before one is followed down.
        count = search.batch(least=min(1 + search.idle // 15, 5 * search.space.dimension))
        # Rules know only what has been seen, so the first attempts, and then every other, look anywhere.
        if self.attempts > 2 and self.attempts % 2 == 1 and search.archive.succeeded(search.best):
            # How far apart the valleys lie is unknown, so each attempt assumes another distance.
            spacing = float(np.exp(rng.uniform(np.log(0.03), np.log(0.2))))
            landmarks = search.landmarks(spacing)
            size = int(rng.integers(3, max(settings.split * len(landmarks), 4) ** 0.75 + 3))
            boxes = self._promising_boxes(landmarks, size, 0.4 * spacing) if settings.rules else []
            return self._between_valleys(boxes, landmarks, valleys, count, spacing), 0.7 * spacing
        return self._anywhere(valleys, count), 0.3

    def _draw(self, boxes: list[Box], count: int) -> Floats:
        search = self.search
        boxes = boxes or [Box.unit(search.space.dimension)]
        points = np.vstack([box.sample(count // len(boxes) + 1, search.rng) for box in boxes])
        return search.space.snap(search.rng.permutation(points)[:count])

    def _promising_boxes(self, ordered: Rows, size: int, margin: float) -> list[Box]:
        """Rules that tell the H-group from the designs just behind it, closed around what they cover."""
        search = self.search
        rows = ordered[: 8 * size]
        points, high = search.archive.points[rows], (np.arange(len(rows)) < size) & search.trusted(rows)
        boxes = []
        for box in _weighted(learn_rules(rule_learner(search.settings.learner), points, high, search.rng)):
            covered, spread = Box.spanning(points[high & box.contains(points)]), np.ptp(points[high], axis=0)
            room = np.maximum(margin or (spread + spread.mean()) / 6, search.space.cell)
            boxes.append(Box(covered.lower - room, covered.upper + room).intersection(box).clipped())
        return boxes

    def _working_box(self) -> Box:
        """Where the problem works at all. Darwinian mode ignores it, and so finds out if a rule is wrong."""
        search = self.search
        if not search.settings.rules:
            return Box.unit(search.space.dimension)
        return search.landscape.thresholds(search.memory, keep=search.best).trial(search.space.cell)

    def _between_valleys(
        self, boxes: list[Box], landmarks: Rows, valleys: Floats, count: int, spacing: float
    ) -> Floats:
        """Models of the landmarks alone see the slope of the valleys' floors, and not the ridges between."""
        points = self._draw(boxes, max(CANDIDATES, 4 * count))
        rows = np.append(landmarks[self.search.trusted(landmarks)], self.search.best)
        surrogate = Surrogate(self.search.goal, self.search.landscape.fit(rows, points.mean(axis=0), spacing / 8))
        points = points[surrogate.order(points)]
        points = np.vstack([surrogate.minimise(points[0], _home(points[0], boxes), self.search.rng), points])
        return points[np.argsort(_remoteness(points, valleys) < spacing / 2, kind="stable")[:count]]

    def _anywhere(self, valleys: Floats, count: int) -> Floats:
        """A new valley that the models of everything suggest, or else the emptiest places."""
        search = self.search
        box = self._working_box()
        points = self._draw([box], 10 * count + 10)
        points = points[np.argsort(-_remoteness(points, valleys))]
        if not search.archive.succeeded(search.best) or self.attempts % 4 == 0:
            return points[:count]
        rows = np.append(search.trusted_memory(), search.best)
        surrogate = Surrogate(search.goal, search.landscape.fit(rows, points.mean(axis=0), 0.15))
        reaches = [Box.around(start, 0.6).intersection(box) for start in points[:3]]
        ends = np.array([surrogate.minimise(p, reach, search.rng) for p, reach in zip(points, reaches, strict=False)])
        ends = ends[_remoteness(ends, valleys) > 0.3]
        return np.vstack([ends[surrogate.order(ends)[:1]] if len(ends) else ends, points])[:count]


def _weighted(rules: list[ScoredBox]) -> list[Box]:
    """Each rule's box several times, in proportion to its precision and recall."""
    return [rule.box for rule in rules for _ in range(max(round(8 * rule.precision * rule.recall), 1))]


def _home(point: Floats, boxes: list[Box]) -> Box:
    return next((box for box in boxes if box.contains(point)), Box.unit(len(point)))


def _remoteness(points: Floats, valleys: Floats) -> Floats:
    return cdist(points, valleys, "chebyshev").min(axis=1, initial=1.0)
