"""Spend evaluations on the corners of the Pareto front, which give the ideal and the nadir."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.fitness import WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.learning import MOST_AXES
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.ranges import corner_weights, scale_from_archive
from desdeo_lemoo.search.sampling import first_sample_size, space_filling
from desdeo_lemoo.search.surrogate import Surrogate

FEWEST_RESULTS = 5
MOST_SAMPLES = 5
"""Failures and a flat penalty show no spread, so up to this many first samples are drawn to get distinct results."""
GAIN = 5e-3  # tuned
"""Of a range. The search for a corner ends when it has gained less than this for a while."""
LEAST_PATIENCE, PATIENCE_SHARE = 2, 0.35  # tuned
"""That while, in evaluations, and as a share of those that the corner may take."""
OFFSPRING, STARTS = 64, 5
BLEND_EVENNESS = 3.0  # tuned
"""Of the Dirichlet distribution of a blend's weights. Above 1, it keeps away from the edges."""


@dataclass
class CornerSearch:
    """All of its searches share one set of Gaussian processes, which the search for an answer can take over."""

    parts: SearchParts
    rng: np.random.Generator
    should_stop: Callable[[], str | None]
    landscape: Landscape | None = None
    spent: int = field(default=0, init=False)

    def estimate(self, evaluator: Evaluator, stated: Callable[[], Scale]) -> Evaluating[Scale]:
        """`stated` gives what the user has said of the ranges, once a result has shown how many there are."""
        before = evaluator.spent
        yield from self._sample(evaluator)
        self.spent += evaluator.spent - before
        scale = scale_from_archive(evaluator.archive, stated())
        # At first the ranges may be off by many decades, so each objective is minimised with no regard to the others.
        scale = yield from self._visit(evaluator.share(-(-evaluator.remaining // 2)), scale, np.eye(len(scale.names)))
        return (yield from self.refine(evaluator, scale))

    def refine(self, evaluator: Evaluator, scale: Scale) -> Evaluating[Scale]:
        return (yield from self._visit(evaluator, scale, corner_weights(len(scale.names))))

    def recombine(self, evaluator: Evaluator, goal: Goal) -> Evaluating[None]:
        """Evaluate a blend and a crossover of the corners, as the models choose them for the goal.

        The best designs so far lie at the edges of the front, where a descent is easily caught.
        """
        archive, space, rng = evaluator.archive, evaluator.archive.space, self.rng
        goals = (Goal(archive, goal.scale, WeightedSum(row)) for row in corner_weights(len(goal.scale.names)))
        corners = archive.points[np.unique([corner.best() for corner in goals])]
        if len(corners) < 2 or self.should_stop():
            return
        points = corners.mean(axis=0, keepdims=True)
        if self.parts.settings.models and space.dimension <= MOST_AXES:
            self.landscape = Landscape(goal, self.landscape)
            surrogate = Surrogate(goal, self.landscape.gaussian_process())
            blends = space.snap(rng.dirichlet(np.full(len(corners), BLEND_EVENNESS), OFFSPRING) @ corners)
            crossed = space.snap(
                corners[rng.integers(len(corners), size=(OFFSPRING, space.dimension)), np.arange(space.dimension)]
            )
            starts = crossed[surrogate.order(crossed)]
            minima = np.array(
                [
                    surrogate.minimise(start, Box.unit(space.dimension), rng)
                    for start in starts[first_of_each(starts)[:STARTS]]
                ]
            )
            points = np.array([options[surrogate.order(options)[0]] for options in (blends, minima)])
        yield from evaluator.evaluate(points)

    def _sample(self, evaluator: Evaluator) -> Evaluating[None]:
        archive, batch = evaluator.archive, self.parts.settings.batch
        size = first_sample_size(archive.space)
        while evaluator.remaining > 0 and not (archive.any_succeeded and self.should_stop()):
            worked, known = archive.objectives[archive.succeeded(archive.rows)], len(archive)
            has_spread = len(np.unique(worked, axis=0)) >= min(size, FEWEST_RESULTS) and len(worked) >= size / 2
            if archive.any_succeeded and (has_spread or known >= MOST_SAMPLES * size):
                return
            count = -(-(size - known % size) // batch) * batch
            yield from evaluator.evaluate(space_filling(archive.space, count, archive.points, self.rng))
            if len(archive) == known:
                return

    def _visit(self, evaluator: Evaluator, scale: Scale, weights: Floats) -> Evaluating[Scale]:
        archive, before = evaluator.archive, evaluator.spent
        for i, row in enumerate(weights):
            if evaluator.remaining <= 0 or self.should_stop():
                break
            batches = max(evaluator.remaining // (len(weights) - i) // self.parts.settings.batch, 1)
            share, goal = evaluator.share(batches * self.parts.settings.batch), Goal(archive, scale, WeightedSum(row))
            stop = _Stalled(share, goal, self.should_stop)
            searched = yield from run_search(
                share, goal, self.parts, self.rng, should_stop=stop, earlier=self.landscape
            )
            self.landscape, scale = searched.search.landscape, scale_from_archive(archive, scale)
        self.spent += evaluator.spent - before
        return scale


class _Stalled:
    def __init__(self, evaluator: Evaluator, goal: Goal, should_stop: Callable[[], str | None]) -> None:
        self.evaluator, self.goal, self.should_stop = evaluator, goal, should_stop
        self.record, self.record_spent = goal.best(), 0

    def __call__(self) -> str | None:
        if self.goal.gain(self.record, best := self.goal.best()) > GAIN:
            self.record, self.record_spent = best, self.evaluator.spent
        patience = max(LEAST_PATIENCE, PATIENCE_SHARE * self.evaluator.budget)
        return "stall" if self.evaluator.spent - self.record_spent >= patience else self.should_stop()
