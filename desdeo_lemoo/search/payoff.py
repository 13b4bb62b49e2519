"""Estimate an unknown ideal or nadir from a payoff table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.preferences.fitness import WeightedSum
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts


def estimate_scale(
    evaluator: Evaluator,
    declared: Callable[[int], Scale],
    parts: SearchParts,
    rng: np.random.Generator,
    should_stop: Callable[[], str | None],
) -> Evaluating[Scale]:
    """Optimise each objective alone. `declared` gives what is known, for a number of objectives."""
    archive, dimension, batch = evaluator.archive, evaluator.archive.space.dimension, parts.settings.batch
    while evaluator.remaining > 0 and _needs_more_samples(archive, evaluator.spent):
        known = len(archive)
        yield from evaluator.evaluate(Box.unit(dimension).latin_hypercube(max(dimension + 3, batch), rng))
        if len(archive) == known:
            break
    scale = declared(archive.objective_count)
    count = len(scale.names)
    worked = archive.objectives[archive.succeeded(archive.rows)]
    # One design alone has no range, so this scale is the sample's spread.
    provisional = scale.completed(worked, scale.sign * (scale.sign * worked).min(axis=0, keepdims=True))

    # Ties in one objective go to the next: a table of the same corner twice would hide part of the front.
    weights = np.eye(count) + 1e-3 + 2e-3 * np.roll(np.eye(count), 1, axis=1)
    goals = [Goal(archive, provisional, WeightedSum(row)) for row in weights]
    parts = parts.changed(stall=100 + 20 * dimension + 10 * batch)
    for i, goal in enumerate(goals):
        share = evaluator.share(evaluator.remaining // (count - i))
        yield from run_search(share, goal, parts, rng, should_stop=should_stop)
    payoff = archive.objectives[[goal.best() for goal in goals]]
    return replace(scale.completed(worked, payoff), payoff=payoff, estimation_cost=evaluator.spent)


def _needs_more_samples(archive: Archive, spent: int) -> bool:
    """Until the objectives show a spread: failures and a flat penalty show none."""
    if not archive.any_succeeded:
        return True
    worked, size = archive.objectives[archive.succeeded(archive.rows)], archive.space.dimension + 3
    return len(np.unique(worked, axis=0)) < min(size, 5) and spent < 5 * size
