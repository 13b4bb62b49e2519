"""Learning mode without models: learn rules around the best designs, and draw new designs from their boxes."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.rule_learners import rule_learner
from desdeo_lemoo.models.rules import learn_rules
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
        search, size = self.search, self.search.settings.population_size
        boxes = promising_boxes(search, search.goal.order(search.memory), size, 0.0)
        yield from search.evaluate(draw(search, boxes, search.batch(size // 2)))


def promising_boxes(search: Search, ordered: Rows, size: int, margin: float) -> list[Box]:
    """Each rule's box, closed around what it covers, and repeated in proportion to its precision and recall."""
    rows = ordered[: COMPARED * size]
    points, high = search.archive.points[rows], (np.arange(len(rows)) < size) & search.trusted(rows)
    boxes = []
    for rule in learn_rules(rule_learner(search.settings.learner), points, high, search.rng):
        covered, spread = Box.spanning(points[high & rule.box.contains(points)]), np.ptp(points[high], axis=0)
        room = np.maximum(margin or ROOM * (spread + spread.mean()), search.space.cell)
        box = Box(covered.lower - room, covered.upper + room).intersection(rule.box).clipped()
        boxes += [box] * max(round(MOST_COPIES * rule.precision * rule.recall), 1)
    return boxes


def draw(search: Search, boxes: list[Box], count: int) -> Floats:
    boxes = boxes or [Box.unit(search.space.dimension)]
    points = np.vstack([box.sample(count // len(boxes) + 1, search.rng) for box in boxes])
    return search.space.snap(search.rng.permutation(points)[:count])
