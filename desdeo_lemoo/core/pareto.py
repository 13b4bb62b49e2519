"""Dominance and hypervolume, for normalised objectives."""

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
    dominated, volume = _sample_dominance(inside, reference)
    return float(dominated.any(axis=0).mean() * volume)


def hypervolume_contributions(front: Floats) -> Floats:
    """The volume that each design alone dominates, up to a little beyond the nadir and the front."""
    reference = max(1.0, front.max()) + 0.1
    if 1 < front.shape[1] <= EXACT_UP_TO:
        return np.asarray(moocore.hv_contributions(front, ref=np.full(front.shape[1], reference)))
    dominated, volume = _sample_dominance(front, reference)
    # Sharing each sample among those that dominate it avoids the ties at zero of a plain count.
    return (dominated / np.maximum(dominated.sum(axis=0), 1) ** 2).mean(axis=1) * volume


def _sample_dominance(objectives: Floats, reference: float) -> tuple[Mask, float]:
    corner = objectives.min(axis=0)
    scaled = (objectives - corner) / (reference - corner)
    dominated = np.ones((len(objectives), 1024), dtype=bool)
    for column, samples in zip(scaled.T, _samples(len(corner)), strict=True):
        dominated &= column[:, None] <= samples
    return dominated, float(np.prod(reference - corner))


@cache
def _samples(size: int) -> Floats:
    return np.random.default_rng(0).random((size, 1024))
