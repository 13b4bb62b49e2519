"""The designs that come before any model."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.search.bayesian.acquisition import SAME
from desdeo_lemoo.search.bayesian.candidates import all_designs

SAMPLE_PER_AXIS, LEAST_SAMPLE, MOST_SAMPLE = 0.6, 3, 40  # tuned
CORE = 0.4  # tuned
"""The share of each range that a first sample covers. So few designs show the models a slope only if they are near."""
WIDEST_GAP = 0.3  # tuned
"""Once the first valley is found, no variable keeps a wider stretch untried. One at a bound counts double."""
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
    is_first = max(len(taken) + 1, count) <= first_sample_size(space)
    width = np.where(space.unordered | (not is_first), 1, CORE)
    points = 0.5 + width * (box.latin_hypercube(count, rng) - 0.5)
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


def in_widest_gaps(space: Space, taken: Floats, rng: np.random.Generator) -> Floats | None:
    """A point in each variable's widest stretch without a design, or None if all of them are narrow."""
    values = np.sort(taken, axis=0)
    values = np.vstack([-values[0], values, 2 - values[-1]])
    gaps, axes = np.diff(values, axis=0), np.arange(space.dimension)
    widest = gaps.argmax(axis=0)
    if not (gaps[widest, axes] > np.maximum(WIDEST_GAP, 1.5 * space.cell)).any():
        return None
    point = values[widest, axes] + gaps[widest, axes] * rng.uniform(0.3, 0.7, space.dimension)
    return point.clip(0, 1)[None]


def _distance(points: Floats, others: Floats) -> Floats:
    return cdist(points, others).min(axis=1, initial=np.inf)
