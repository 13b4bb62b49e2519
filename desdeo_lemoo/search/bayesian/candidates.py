"""The points among which models choose: drawn from a box, changed a little from good ones, or all that there are."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space

MOST_ENUMERATED = 2000
"""A box with no more designs than this is searched by trying them all on the models."""
LEAST_CHANGED = 0.2  # tuned
"""A mutant changes between this share of the variables and all of them."""
CHOICES_CHANGED = 0.5  # tuned
"""The number of choices that a mutant changes, on average."""


def box_around(space: Space, centre: Floats, radius: Floats | float) -> Box:
    """It holds at least the next value of each discrete variable, and every value of each choice."""
    return Box.around(centre, np.where(space.unordered, 1, np.maximum(radius, 1.001 * space.cell)))


def all_designs(space: Space, box: Box) -> Floats | None:
    """The points of every allowed design in the box, or None if there are too many."""
    if space.listed is not None:
        points = space.listed[box.contains(space.listed)]
        return points if len(points) <= MOST_ENUMERATED else None
    if space.dimension == 0:
        return np.empty((1, 0))
    if not space.cell.all():
        return None
    first, last = np.ceil(box.lower / space.cell - 0.5 - 1e-9), np.floor(box.upper / space.cell - 0.5 + 1e-9)
    counts = np.maximum(last - first + 1, 0)
    if np.log(np.maximum(counts, 1)).sum() > np.log(MOST_ENUMERATED):
        return None
    indices, columns = np.arange(int(counts.prod())), []
    for start, count, cell in zip(first, np.maximum(counts, 1), space.cell, strict=True):
        indices, place = np.divmod(indices, count)
        columns.append((start + place + 0.5) * cell)
    grid = np.column_stack(columns)
    return space.snap(grid[space.allows(grid)])


def mutants(
    space: Space, parents: Floats, count: int, steps: tuple[float, float], box: Box, rng: np.random.Generator
) -> Floats:
    """Each moves some variables of a parent by a normal step, whose share of the box lies between `steps`."""
    shape = count, space.dimension
    starts = parents[rng.integers(len(parents), size=count)]
    sizes = box.width * np.exp(rng.uniform(np.log(steps[0]), np.log(steps[1]), (count, 1)))
    changed = rng.random(shape) < rng.uniform(LEAST_CHANGED, 1.3, (count, 1))
    moved = starts + changed * np.maximum(sizes, space.cell / 2) * rng.normal(size=shape)
    points = with_other_choices(space, np.where(space.unordered, starts, moved), box, rng)
    return space.snap(np.clip(points, box.lower, box.upper))


def with_other_choices(space: Space, points: Floats, box: Box, rng: np.random.Generator) -> Floats:
    """A choice has no small step, so it changes seldom, and then to any value of the box."""
    if not space.unordered.any():
        return points
    redrawn = space.unordered & (rng.random(points.shape) < CHOICES_CHANGED / space.unordered.sum())
    return np.where(redrawn, box.sample(len(points), rng), points)
