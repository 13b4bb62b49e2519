"""Find out what share of a set's designs is good, by evaluating them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Mask, Rows
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.ledger import Request
from desdeo_lemoo.evaluation.trials import Purpose, State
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
    altered: int = 0
    """How many of its designs were made differently, and so are no samples."""

    @property
    def stands(self) -> bool:
        """It does not once one of its good designs has been corrected to a poor one."""
        return len(self.rows) == 0 or int(self.goodness(self.rows[: self.samples]).sum()) >= self.good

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
        """By `test`, or by evaluating every design if that costs no more.

        Samples count in the order of their drawing, since the first to finish would favour the quick ones.
        """
        if self.cost_of_all(box) <= test.samples:
            return (yield from self.check_all(box, goodness))
        evaluator, draws = self.evaluator, _Draws(self.evaluator, goodness)
        for _ in range(MOST_DRAWS * test.samples):
            _, good, running = draws.samples()
            wanted = 0 if test.is_over(good) else test.samples - len(good) - running
            if wanted > 0 and evaluator.remaining > 0 and not self.should_stop():
                draws.add(box.sample(min(max(self.batch, test.samples // BATCHES, 1), wanted), self.rng))
                yield from evaluator.until_a_worker_is_free()
            elif running:
                if evaluator.remaining > test.samples:  # a later test can spare it, and its models learn from it
                    evaluator.submit(box.sample(1, self.rng))
                yield
            else:
                break
        made = yield from evaluator.wait(draws.requests)
        altered = len(made) - len(evaluator.rows_of(draws.requests, as_asked=True))
        rows, good, _ = draws.samples()
        precision, good = self.allowance.judge(test, good), test.counted(good)
        return Claim(box, goodness, precision, "samples", len(good), int(good.sum()), rows, altered)

    def cost_of_all(self, box: CutBox) -> float:
        """The evaluations that it takes to know every design of the box."""
        return np.inf if box.designs is None else self.evaluator.archive.cost_to_know(box.designs)

    def check_all(self, box: CutBox, goodness: Goodness, least: float = 0.0) -> Evaluating[Claim]:
        """An exact share, which risks no error. It gives up when the share cannot reach `least`."""
        assert box.designs is not None
        archive, total = self.evaluator.archive, len(box.designs)
        known = np.array([archive.find(design) is not None for design in box.designs], dtype=bool)
        evaluator = self.evaluator
        requests, left = evaluator.submit(box.designs[known]), box.designs[~known]
        while len(left) and not self.should_stop():
            if (~goodness(evaluator.rows_of(requests))).sum() > (1 - least) * total:
                break
            more = evaluator.submit(left[: self.batch], Purpose.TEST)
            requests, left = requests + more, left[len(more) or len(left) :]
            yield from evaluator.until_a_worker_is_free()
        yield from evaluator.wait(requests)
        rows = evaluator.rows_of(requests, as_asked=True)
        good = int(goodness(rows).sum())  # a design that was left out counts as poor
        return Claim(box, goodness, good / max(total, 1), "all", total, good, rows)


class _Draws:
    """The designs of one test, in the order of their drawing."""

    def __init__(self, evaluator: Evaluator, goodness: Goodness) -> None:
        self.evaluator, self.goodness = evaluator, goodness
        self.requests: list[Request] = []
        self._is_repeat: list[bool] = []

    def add(self, designs: Floats) -> None:
        queued = len(queue := self.evaluator.ledger.queue)
        requests = self.evaluator.submit(designs, Purpose.TEST)
        new = set(list(queue)[queued:])
        for request in requests:
            self.requests.append(request)
            self._is_repeat.append(request.parts[0] not in new)
            new.discard(request.parts[0])

    def samples(self) -> tuple[Rows, Mask, int]:
        """The rows that count, which samples are good, and how many more may come.

        A design that was made differently is no sample. A repeat of a good design is no evidence, and is left out too.
        A repeat of a poor one is still a miss. So is one that was withdrawn, since those may be just the ones that
        hang, unless no result follows it.
        """
        evaluator, trials, rows, is_repeat = self.evaluator, self.evaluator.log.trials, list[int](), list[bool]()
        for request, repeats in zip(self.requests, self._is_repeat, strict=True):
            own = evaluator.rows_of([request], as_asked=True).tolist()
            states = [trials[run.number].state for run in request.parts if run.number in trials]
            for row in own or [-1] * (State.WITHDRAWN in states):
                rows.append(row)
                is_repeat.append(repeats)
        found = np.array(rows, int)
        good = self.goodness(np.maximum(found, 0)) & (found >= 0)
        counts = ~(np.array(is_repeat, bool) & good)
        counts[np.flatnonzero(found >= 0).max(initial=-1) + 1 :] = False
        return found[counts & (found >= 0)], good[counts], sum(map(evaluator.ledger.is_pending, self.requests))
