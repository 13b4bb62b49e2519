"""Steps that make a local model better, by putting designs in the directions that have none."""

from collections.abc import Callable

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.core.box import Box

# All tuned.
NEAR = 4
"""Designs within this many sides of the trust region tell the models something."""
LEAST_SPREAD = 0.1
"""The sum of squared offsets, in sides, below which a direction is unexplored."""
LEAST_COVERED = 0.7
"""A step that a bound cuts shorter than this share of its opposite is not taken."""
RANDOM_OPTIONS = 8


def unexplored_directions(known: Floats, centre: Floats, sides: Floats, movable: Mask) -> Floats:
    """Orthonormal rows, along the `movable` axes, in which no known point near the centre differs from it."""
    offset = (known - centre) / sides
    near = offset[(np.abs(offset).max(axis=1) <= NEAR) & ~offset[:, ~movable].any(axis=1)][:, movable]
    spread, vectors = np.linalg.eigh(near.T @ near)
    directions = np.zeros(((spread < LEAST_SPREAD).sum(), len(centre)))
    directions[:, movable] = vectors.T[spread < LEAST_SPREAD]
    return directions


def geometry_points(
    count: int,
    directions: Floats,
    centre: Floats,
    target: Floats,
    reach: Floats,
    room: Box,
    order: Callable[[Floats], Rows],
    rng: np.random.Generator,
) -> Floats:
    """One step into the unexplored directions for each of them, and random ones on the way to `target` for the rest.

    Of each step's options, the first by `order` is taken.
    """
    points = np.empty((count, len(centre)))
    for i in range(count):
        if i < len(directions):
            direction = rng.normal(size=len(directions)) @ directions
            steps = np.array([direction, -direction]) / np.abs(direction).max()
            options = np.clip(centre + reach * steps, room.lower, room.upper)
            covered = np.abs((options - centre) @ direction)
            options = options[covered >= LEAST_COVERED * covered.max()]
        else:
            steps = rng.uniform(-1, 1, (RANDOM_OPTIONS, len(centre)))
            options = np.clip((centre + target) / 2 + reach * steps, room.lower, room.upper)
        points[i] = options[order(options)[0]]
    return points
