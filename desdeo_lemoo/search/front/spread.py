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
from desdeo_lemoo.search.state import patience

# All tuned.
OPTIONS_PER_REFERENCE = 20
MOST_SEARCHES, PATIENCES_PER_SEARCH = 30, 2
FIRST_STALL = 8
"""In patiences. The later searches stop after one."""
RHO = 1e-3
"""Large enough that a search at an end of the front leaves no objective slack."""


def spread_references(count: int, objectives: int, rng: np.random.Generator) -> Floats:
    """Points on the unit simplex: its centre, then each as far as possible from those before."""
    options = np.vstack([np.eye(objectives), rng.dirichlet(np.ones(objectives), OPTIONS_PER_REFERENCE * count)])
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
    span, landscape = patience(evaluator.archive.space, parts.settings), None
    count = int(np.clip(evaluator.remaining // (PATIENCES_PER_SEARCH * span), 2, MOST_SEARCHES))
    for i, reference in enumerate(spread_references(count, len(scale.names), rng)):
        share = max(evaluator.remaining // (2 if i == 0 else count - i), 1)
        brief = parts.changed(stall=(FIRST_STALL if i == 0 else 1) * span)
        goal = Goal(evaluator.archive, scale, Achievement(reference, RHO))
        part = evaluator.share(share)
        searched = yield from run_search(part, goal, brief, rng, should_stop=should_stop, earlier=landscape)
        landscape = searched.search.landscape
        if should_stop():
            break
