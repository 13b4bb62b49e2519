"""The designs that come before any model."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.search.bayesian.acquisition import SAME
from desdeo_lemoo.search.bayesian.candidates import all_designs

SAMPLE_PER_AXIS, LEAST_SAMPLE, MOST_SAMPLE = 0.6, 3, 40  # tuned
SPARE = 200
"""Random designs to fall back on, where those of the hypercube are taken or not allowed."""


def first_sample_size(space: Space) -> int:
    """Gaussian processes can start from fewer designs than a plane needs, and choose the others better than chance."""
    return min(int(SAMPLE_PER_AXIS * space.dimension) + LEAST_SAMPLE, MOST_SAMPLE)


def space_filling(space: Space, count: int, taken: Floats, rng: np.random.Generator) -> Floats:
    """A Latin hypercube of new, allowed points. Any that is not gives way to the farthest one that is."""
    if count <= 0 or space.dimension == 0:
        return np.empty((int(count > 0 and len(taken) == 0), space.dimension))
    box = Box.unit(space.dimension)
    points = box.latin_hypercube(count, rng)
    if not space.cell.all() and space.listed is None and space.allows(points).all():
        return space.snap(points)
    points = space.snap(points[space.allows(points)])
    points = points[first_of_each(points)]
    points = points[_distance(points, taken) >= SAME]
    spare = all_designs(space, box)
    spare = space.sample(SPARE + 4 * count, rng) if spare is None else rng.permutation(spare)
    distance = _distance(spare, np.vstack([taken, points]))
    while len(points) < count and distance.max(initial=0) >= SAME:
        points = np.vstack([points, spare[distance.argmax()]])
        distance = np.minimum(distance, _distance(spare, points[-1:]))
    return points


def _distance(points: Floats, others: Floats) -> Floats:
    return cdist(points, others).min(axis=1, initial=np.inf)
