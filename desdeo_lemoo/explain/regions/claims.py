"""Find out what share of a set's designs is good, by evaluating them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Rows, first_of_each
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.binomial import GOOD_SHARE, Allowance, BinomialTest
from desdeo_lemoo.explain.regions.cut_box import CutBox

Evidence = Literal["samples", "all", "models", "archive"]
"""Fresh random designs; every design of a finite set; models alone; or only the designs that a search had tried."""

BATCHES = 10
"""A test is drawn in about this many parts, so that one which has failed does not use up the budget."""
MOST_DRAWS = 20
"""Batches per sample of a test, after which a box is taken to hold nothing new."""


@dataclass(frozen=True, eq=False)
class Claim:
    """At least the share `precision` of the designs in `box` is good."""

    box: CutBox
    goodness: Goodness
    precision: float
    evidence: Evidence
    samples: int = 0
    good: int = 0
    rows: Rows = field(default_factory=lambda: NO_ROWS)
    """What was evaluated for it."""

    @property
    def tested(self) -> bool:
        return self.evidence in ("samples", "all")

    @property
    def certified(self) -> bool:
        return self.tested and self.precision >= GOOD_SHARE


@dataclass(eq=False)
class Examiner:
    """Runs all tests of one answer, so that they share its error allowance."""

    evaluator: Evaluator
    rng: np.random.Generator
    batch: int
    should_stop: Callable[[], object]
    allowance: Allowance

    def examine(self, box: CutBox, goodness: Goodness, test: BinomialTest) -> Evaluating[Claim]:
        """By `test`, or by evaluating every design if that costs no more."""
        if self.cost_of_all(box) <= test.samples:
            return (yield from self.check_all(box, goodness))
        rows = NO_ROWS
        for _ in range(MOST_DRAWS * test.samples):
            if test.is_over(goodness(rows)) or self.should_stop() or self.evaluator.remaining <= 0:
                break
            count = min(max(self.batch, test.samples // BATCHES, 1), test.samples - len(rows))
            rows = np.concatenate([rows, (yield from self._draw(box, goodness, count))])
        precision, good = self.allowance.judge(test, goodness(rows)), test.counted(goodness(rows))
        return Claim(box, goodness, precision, "samples", len(good), int(good.sum()), rows)

    def cost_of_all(self, box: CutBox) -> float:
        """The evaluations that it takes to know every design of the box. With noise, none would do."""
        archive = self.evaluator.archive
        if archive.noisy or box.designs is None:
            return np.inf
        return sum(archive.find(design) is None for design in box.designs)

    def check_all(self, box: CutBox, goodness: Goodness, least: float = 0.0) -> Evaluating[Claim]:
        """An exact share, which risks no error. It gives up when the share cannot reach `least`."""
        assert box.designs is not None
        archive, total = self.evaluator.archive, len(box.designs)
        known = np.array([archive.find(design) is not None for design in box.designs], dtype=bool)
        rows, left = (yield from self.evaluator.evaluate_designs(box.designs[known])), box.designs[~known]
        while len(left) and (~goodness(rows)).sum() <= (1 - least) * total and not self.should_stop():
            drawn = yield from self.evaluator.evaluate_designs(left[: self.batch])
            rows, left = np.concatenate([rows, drawn]), left[len(drawn) or len(left) :]
        good = int(goodness(rows).sum())  # a design that was left out counts as poor
        return Claim(box, goodness, good / max(total, 1), "all", total, good, rows)

    def _draw(self, box: CutBox, goodness: Goodness, count: int) -> Evaluating[Rows]:
        """A repeat of a good design is no evidence, and is left out. A repeat of a poor one is still a miss."""
        known = len(self.evaluator.archive)
        rows = yield from self.evaluator.evaluate_designs(box.sample(count, self.rng))
        fresh = np.isin(np.arange(len(rows)), first_of_each(rows)) & (rows >= known)
        return rows[fresh | ~goodness(rows)]
