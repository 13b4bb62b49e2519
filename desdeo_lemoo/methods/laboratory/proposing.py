"""New designs for a laboratory, straight from the results at hand."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scale import Scale
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.explain.design import with_few_digits
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import most_promising, propose
from desdeo_lemoo.search.front.ranges import estimated_scale
from desdeo_lemoo.search.sampling import first_sample_size, space_filling

RESOLUTIONS = (2e-3, 1e-4, 1e-6)
"""Shares of a range to which a design is rounded: the first that leaves it allowed and new. A person will make it."""
NEAREST, APART = 1e-3, 0.02  # tuned
"""In shares of the ranges. One design of a batch may come near a result, and the rest keep apart."""


def working_scale(archive: Archive, declared: Scale, rng: np.random.Generator) -> Scale:
    """Before the first result any ranges will do, since designs then only fill the space."""
    if archive.any_succeeded:
        return estimated_scale(archive, declared, rng)
    return declared.completed(np.zeros((1, len(declared.names))))


def next_designs(
    goal: Goal, count: int, pending: Floats, rng: np.random.Generator, landscape: Landscape | None = None
) -> Floats:
    """`count` designs that are neither evaluated nor `pending`; fewer only if the problem has no more."""
    archive, space = goal.archive, goal.archive.space
    points = _distinct_points(goal, count, space.encode(pending), rng, landscape or Landscape(goal))
    taken, designs = {design.tobytes() for design in pending}, space.designs_near(points)
    for i, point in enumerate(points):
        for resolution in RESOLUTIONS:
            short = with_few_digits(space, point[None], resolution) + 0.0
            is_new = short.tobytes() not in taken and archive.find(short[0]) is None
            if is_new and space.allows(space.encode(short))[0]:
                designs[i] = short[0]
                break
        taken.add(designs[i].tobytes())
    return designs


def _distinct_points(goal: Goal, count: int, pending: Floats, rng: np.random.Generator, landscape: Landscape) -> Floats:
    """Models that are sure of their optimum would spend a whole batch on its last digits."""
    archive, space = goal.archive, goal.archive.space
    proposed, kept = propose(goal, count, rng, pending, landscape), pending[:0]
    if space.cell.all() or archive.succeeded(archive.rows).sum() < first_sample_size(space):
        return proposed
    taken, least = np.vstack([archive.points, pending]), NEAREST
    for point in proposed[:, None]:
        to_results, to_expected = (
            d.min(initial=np.inf) for d in np.split(cdist(point, taken, "chebyshev")[0], [len(archive)])
        )
        if to_results >= least and to_expected >= APART:
            kept, taken = np.vstack([kept, point]), np.vstack([taken, point])
            least = APART if to_results < APART else least
    if len(kept) < count:
        more = most_promising(goal, count - len(kept), rng, taken[len(archive) :], landscape, APART)
        kept, taken = np.vstack([kept, more]), np.vstack([taken, more])
    return np.vstack([kept, space_filling(space, count - len(kept), taken, rng)])
