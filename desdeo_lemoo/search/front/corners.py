"""Spend evaluations on the corners of the Pareto front, which give the ideal and the nadir."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import nothing_works
from desdeo_lemoo.models.landscape import MOST_AXES, Landscape
from desdeo_lemoo.models.trends import pushed_up
from desdeo_lemoo.preferences.fitness import Fitness, WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.front.ranges import (
    CHANGED,
    changed_objectives,
    corner_fitnesses,
    predicted_corners,
    scale_from_archive,
    scale_if_right,
    spread_out,
)
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.sampling import first_sample_size, space_filling

FEWEST_RESULTS = 5
MOST_SAMPLES = 5
"""Failures and a flat penalty show no spread, so up to this many first samples are drawn to get distinct results."""
GAIN = 5e-3  # tuned
"""Of a range. The search for a corner ends when it has gained less than this for a while."""
LEAST_PATIENCE, PATIENCE_SHARE = 2, 0.35  # tuned
"""That while, in evaluations, and as a share of those that the corner may take, at the usual stake."""
USUAL_STAKE, STAKES = 0.1, (0.5, 3.0)  # tuned
"""The corners get the usual care, or between these multiples of it, as the answer depends less or more on them."""
SINGLE_SHARE = 0.8
"""The rest is for objectives whose range is doubted."""
FOLLOWING_ROUNDS = 2  # tuned
FLAT = 1e-3
"""An estimated range below this share of the values seen is doubted."""


@dataclass
class CornerSearch:
    """All of its searches share one set of Gaussian processes, which the search for an answer can take over."""

    parts: SearchParts
    rng: np.random.Generator
    should_stop: Callable[[], str | None]
    landscape: Landscape | None = None
    care: float = 1.0
    """A factor on how long a corner is sought, and on how precisely."""

    def weigh(self, goal_for: Callable[[Scale], Goal], scale: Scale, row: int) -> None:
        """Take as much care as the ranges matter to this design. At a reference point that is met, they do not."""
        goals = goal_for(scale), goal_for(replace(scale, nadir=(scale.ideal + scale.nadir) / 2))
        stake = np.ptp([goal.scores(np.array([row]))[1] / goal.unit for goal in goals])
        self.care = float(np.clip(stake / USUAL_STAKE, *STAKES))

    def explore(self, evaluator: Evaluator, stated: Callable[[], Scale]) -> Evaluating[Scale]:
        """A first estimate. `stated` gives what the user has said of the ranges, once a design has worked."""
        yield from self._sample(evaluator)
        scale = scale_from_archive(evaluator.archive, stated())
        # At first the ranges may be off by many decades, so each objective is minimised with no regard to the others.
        axes = np.eye(len(scale.names))
        scale = yield from self._visit(
            evaluator.share(math.ceil(SINGLE_SHARE * evaluator.remaining)), scale, [*map(WeightedSum, axes)]
        )
        # An objective that seems to conflict with no other may only be large in a corner that no design has been near.
        archive = evaluator.archive
        worked = archive.rows[archive.succeeded(archive.rows)]
        seen, points = archive.objectives[worked], archive.points[worked]
        if (flat := scale.range < FLAT * np.ptp(seen, axis=0)).any():
            widest = scale.stated.completed(seen)
            pushed = [pushed_up(points[values.argmax()], points, values) for values in widest.normalise(seen).T[flat]]
            yield from evaluator.start(archive.space.designs_near(np.array(pushed)))
            yield from self._visit(evaluator, widest, [*map(WeightedSum, -axes[flat])], rescales=False)
            scale = scale_from_archive(archive, scale)
        return scale

    def refine(self, evaluator: Evaluator, scale: Scale) -> Evaluating[Scale]:
        fitnesses = corner_fitnesses(scale, spread_out(evaluator.archive))
        return (yield from self._visit(evaluator, scale, fitnesses, is_second=True))

    def follow_models(self, evaluator: Evaluator, goal: Goal) -> Evaluating[None]:
        """Evaluate the corners that the models predict, if they would change the ranges.

        The search for an answer teaches the models much that the first searches for corners did not know.
        """
        archive, count = evaluator.archive, len(goal.scale.names)
        for _ in range(FOLLOWING_ROUNDS):
            if evaluator.remaining <= 0 or self.should_stop() or (landscape := self.landscape_for(goal)) is None:
                break
            scale, known = scale_from_archive(archive, goal.scale), len(archive)
            corners = predicted_corners(scale, landscape, self.rng)
            predicted = landscape.posterior().predict(corners)[0][:, :count]
            outcomes = (scale_if_right(archive, scale, row[None]) for row in predicted)
            corners = corners[[len(changed_objectives(scale, other, CHANGED / self.care)) > 0 for other in outcomes]]
            yield from evaluator.start(archive.space.designs_near(corners))
            if len(archive) == known or len(evaluator.pending):
                break

    def landscape_for(self, goal: Goal) -> Landscape | None:
        """None where the search does without Gaussian processes."""
        if not self.parts.settings.models or not 0 < goal.archive.space.dimension <= MOST_AXES:
            return None
        self.landscape = Landscape(goal, self.landscape)
        return self.landscape

    def _sample(self, evaluator: Evaluator) -> Evaluating[None]:
        archive, batch = evaluator.archive, self.parts.settings.batch
        size = first_sample_size(archive.space)
        while evaluator.remaining > 0 and not (archive.any_succeeded and self.should_stop()):
            worked, pending, spent = (
                archive.objectives[archive.succeeded(archive.rows)],
                evaluator.pending,
                evaluator.spent,
            )
            has_spread = len(np.unique(worked, axis=0)) >= min(size, FEWEST_RESULTS) and len(worked) >= size / 2
            if archive.any_succeeded and (has_spread or len(archive) >= MOST_SAMPLES * size):
                return
            count = -(-(1 if len(pending) else size - len(archive) % size) // batch) * batch
            points = space_filling(archive.space, count, np.vstack([archive.points, pending]), self.rng)
            yield from evaluator.start(archive.space.designs_near(points))
            if evaluator.spent == spent:
                break
        while not archive.any_succeeded and not evaluator.ledger.is_quiet:
            yield
        if not archive.any_succeeded:
            raise nothing_works(evaluator.log)

    def _visit(
        self,
        evaluator: Evaluator,
        scale: Scale,
        fitnesses: list[Fitness],
        rescales: bool = True,
        is_second: bool = False,
    ) -> Evaluating[Scale]:
        archive = evaluator.archive
        for i, fitness in enumerate(fitnesses):
            if evaluator.remaining <= 0 or self.should_stop():
                break
            batches = max(evaluator.remaining // (len(fitnesses) - i) // self.parts.settings.batch, 1)
            share, goal = evaluator.share(batches * self.parts.settings.batch), Goal(archive, scale, fitness)
            if is_second and (landscape := self.landscape_for(goal)):
                corner = predicted_best(goal, self.rng, landscape, anywhere=True)
                yield from share.start(archive.space.designs_near(corner[None]))
            stop = _Stalled(share, goal, self.care, self.should_stop)
            searched = yield from run_search(
                share, goal, self.parts, self.rng, should_stop=stop, earlier=self.landscape
            )
            self.landscape = searched.search.landscape
            scale = scale_from_archive(archive, scale) if rescales else scale
        return scale


class _Stalled:
    def __init__(self, evaluator: Evaluator, goal: Goal, care: float, should_stop: Callable[[], str | None]) -> None:
        self.patience = max(LEAST_PATIENCE, care * PATIENCE_SHARE * evaluator.budget)
        self.evaluator, self.goal, self.should_stop = evaluator, goal, should_stop
        self.record, self.record_spent = goal.best(), 0

    def __call__(self) -> str | None:
        if self.goal.gain(self.record, best := self.goal.best()) > GAIN:
            self.record, self.record_spent = best, self.evaluator.finished
        return "stall" if self.evaluator.finished - self.record_spent >= self.patience else self.should_stop()
