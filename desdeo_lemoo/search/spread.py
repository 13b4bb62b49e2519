"""Cover the Pareto front with short searches toward reference points spread over it."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.evaluator import Evaluating, Evaluator
from desdeo_lemoo.core.fitness import Achievement
from desdeo_lemoo.core.goal import Goal
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.core.settings import Settings
from desdeo_lemoo.search.loop import run_search


def spread_references(count: int, objectives: int, rng: np.random.Generator) -> Floats:
    """Points on the unit simplex: its centre, then each as far as possible from those before."""
    options = np.vstack([np.eye(objectives), rng.dirichlet(np.ones(objectives), 20 * count)])
    chosen = [np.full(objectives, 1 / objectives)]
    while len(chosen) < count:
        chosen.append(options[cdist(options, chosen).min(axis=1).argmax()])
    return np.array(chosen)


def spread_over_front(
    evaluator: Evaluator, scale: Scale, batch: int, rng: np.random.Generator, should_stop: Callable[[], str | None]
) -> Evaluating[None]:
    """The first search gets most: the others start from what it has learnt."""
    dimension = evaluator.archive.space.dimension
    count = int(np.clip(evaluator.remaining // (2 * dimension + 10 + 2 * batch), 2, 30))
    for i, reference in enumerate(spread_references(count, len(scale.names), rng)):
        share = max(evaluator.remaining // (2 if i == 0 else count - i), 1)
        settings = Settings(batch_size=batch, stall=(10 if i == 0 else 1) * (dimension + 4) + 2 * batch)
        goal = Goal(evaluator.archive, scale, Achievement(reference, rho=1e-3))
        yield from run_search(evaluator.share(share), goal, settings, rng, should_stop=should_stop)
        if should_stop():
            return
