"""Cover the Pareto front with short searches toward reference points spread over it."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.preferences.fitness import Achievement
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts


def spread_references(count: int, objectives: int, rng: np.random.Generator) -> Floats:
    """Points on the unit simplex: its centre, then each as far as possible from those before."""
    options = np.vstack([np.eye(objectives), rng.dirichlet(np.ones(objectives), 20 * count)])
    chosen = [np.full(objectives, 1 / objectives)]
    while len(chosen) < count:
        chosen.append(options[cdist(options, chosen).min(axis=1).argmax()])
    return np.array(chosen)


def spread_over_front(
    evaluator: Evaluator,
    scale: Scale,
    parts: SearchParts,
    rng: np.random.Generator,
    should_stop: Callable[[], str | None],
) -> Evaluating[None]:
    """The first search gets most: the others start from what it has learnt."""
    dimension, batch = evaluator.archive.space.dimension, parts.settings.batch
    count = int(np.clip(evaluator.remaining // (2 * dimension + 10 + 2 * batch), 2, 30))
    for i, reference in enumerate(spread_references(count, len(scale.names), rng)):
        share = max(evaluator.remaining // (2 if i == 0 else count - i), 1)
        brief = parts.changed(stall=(10 if i == 0 else 1) * (dimension + 4) + 2 * batch)
        goal = Goal(evaluator.archive, scale, Achievement(reference, rho=1e-3))
        yield from run_search(evaluator.share(share), goal, brief, rng, should_stop=should_stop)
        if should_stop():
            return
