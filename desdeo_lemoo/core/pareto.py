"""Dominance and hypervolume, for normalised objectives."""

import heapq
from functools import cache

import moocore
import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows

EXACT_UP_TO = 4
"""Exact volumes take exponential time; with more objectives they are estimated."""


def nondominated(objectives: Floats) -> Mask:
    if objectives.shape[1] == 1 or len(objectives) < 2:
        return objectives[:, 0] == objectives[:, 0].min(initial=np.inf)
    return np.asarray(moocore.is_nondominated(objectives, keep_weakly=True))


def front_ranks(objectives: Floats) -> Rows:
    """0 for the non-dominated designs, 1 for the next front, and so on."""
    if objectives.shape[1] == 1 or len(objectives) < 2:
        return np.unique(objectives[:, 0], return_inverse=True)[1]
    ranks = np.asarray(moocore.pareto_rank(objectives), dtype=int)
    return ranks - ranks.min()  # moocore's versions start from 0 or from 1


def hypervolume(objectives: Floats, reference: float = 1.0) -> float:
    """The volume dominated up to `reference` in each objective; 1 is the nadir."""
    inside = objectives[(objectives < reference).all(axis=1)]
    if len(inside) == 0:
        return 0.0
    size = inside.shape[1]
    if size == 1:
        return float(reference - inside.min())
    if size <= EXACT_UP_TO:
        return float(moocore.hypervolume(inside, ref=np.full(size, reference)))
    corner = inside.min(axis=0)
    dominated = np.ones((len(inside), 1024), dtype=bool)
    for column, samples in zip(((inside - corner) / (reference - corner)).T, _samples(size), strict=True):
        dominated &= column[:, None] <= samples
    return float(dominated.any(axis=0).mean() * np.prod(reference - corner))


def greedy_contributions(front: Floats, count: int) -> Floats:
    """Choose up to `count` designs one by one, and give the volume that each adds; the others get 0.

    Plain contributions would give every member of a tight cluster nothing, and so drop it whole.
    """
    reference = 1.1
    front = np.minimum(front, reference - 0.01)
    own = np.prod(reference - front, axis=1)
    gains = np.zeros(len(front))
    chosen: list[int] = []
    # A design's gain only falls as others are chosen, so most need no second look.
    queue = sorted((-volume, i, 0) for i, volume in enumerate(own.tolist()))
    while queue and len(chosen) < count:
        negated, i, known_for = heapq.heappop(queue)
        if known_for == len(chosen):
            gains[i] = max(-negated, 0)
            chosen.append(i)
        else:
            shared = hypervolume(np.maximum(front[chosen], front[i]), reference)
            heapq.heappush(queue, (shared - own[i], i, len(chosen)))
    return gains


@cache
def _samples(size: int) -> Floats:
    return np.random.default_rng(0).random((size, 1024))
