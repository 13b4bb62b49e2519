"""Learning mode without models: learn rules around the best designs, and draw new designs from their boxes."""

import numpy as np

from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.learners.rule_learners import rule_learner
from desdeo_lemoo.models.learners.rules import learn_rules
from desdeo_lemoo.search.state import Search

# All tuned.
COMPARED = 8
"""The rules tell the best designs from those just behind them, so many times as many in all."""
ROOM = 1 / 6
"""A box reaches beyond the good designs that it covers by about twice this share of their spread."""
MOST_COPIES = 8


class RuleSampling:
    name = "learning"

    def __init__(self, search: Search) -> None:
        self.search = search

    def step(self) -> Evaluating[None]:
        search = self.search
        boxes = self._promising_boxes() or [Box.unit(search.space.dimension)]
        count = search.batch(search.settings.population_size // 2)
        points = np.vstack([box.sample(count // len(boxes) + 1, search.rng) for box in boxes])
        yield from search.evaluate(search.rng.permutation(points)[:count])

    def _promising_boxes(self) -> list[Box]:
        """Each rule's box, closed around what it covers, and repeated in proportion to its precision and recall."""
        search, size = self.search, self.search.settings.population_size
        rows = search.goal.order(search.memory)[: COMPARED * size]
        points, high = search.archive.points[rows], (np.arange(len(rows)) < size) & search.trusted(rows)
        boxes = []
        for rule in learn_rules(rule_learner(search.settings.learner), points, high, search.rng):
            covered, spread = Box.spanning(points[high & rule.box.contains(points)]), np.ptp(points[high], axis=0)
            room = np.maximum(ROOM * (spread + spread.mean()), search.space.cell)
            box = Box(covered.lower - room, covered.upper + room).intersection(rule.box).clipped()
            boxes += [box] * max(round(MOST_COPIES * rule.precision * rule.recall), 1)
        return boxes
