"""The rules for a trust region's size and shape. They evaluate nothing and keep no state."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.models.model import Model

# The ratio test of Conn, Gould and Toint's "Trust-Region Methods". The values are tuned.
GOOD_RATIO, POOR_RATIO = 0.5, 0.1
GROWTH, SHRINKAGE, MOST_SHRINKAGE = 2.0, 0.7, 0.4
AT_BARRIER = 0.9
AFTER_GEOMETRY, AFTER_NOTHING = 0.2, 0.1
"""The factors on the radius when the models promise no gain."""

# The shape. Without it, a descent crawls in a valley as narrow as DTLZ1's. All tuned.
SLOPE_SHARE, LEAST_BEND = 0.05, 3e-3
"""A straight or flat axis counts as bending this much, so that its side stays finite."""
SHAPE_MEMORY, SHAPE_RATE, MOST_LOG_LENGTH = 0.95, 0.13, 3


@dataclass(frozen=True)
class Outcome:
    """What came of evaluating the models' best point."""

    length: float
    """Of the step, in the radius's units."""
    promised: float
    gained: float
    blocked: bool = False
    """Whether it failed, or ran into a penalty or a jump."""
    excused: bool = False
    """Whether this is the first miss of models that lack designs in some direction."""


def next_radius(radius: float, outcome: Outcome) -> float:
    """Grow after a step that kept its promise, and shrink after one that the models are to blame for.

    The result lies between `MOST_SHRINKAGE` times the radius and 1.
    """
    if outcome.gained > 0:
        if outcome.gained > GOOD_RATIO * outcome.promised:
            return min(max(SHRINKAGE * radius, GROWTH * outcome.length), 1.0)
        return SHRINKAGE * radius if outcome.gained < POOR_RATIO * outcome.promised else radius
    if outcome.blocked:
        return AT_BARRIER * radius  # the barrier has moved, which says nothing against the models
    if outcome.excused:
        return radius
    return max(min(SHRINKAGE * radius, outcome.length), MOST_SHRINKAGE * radius)


def next_lengths(lengths: Floats, radius: float, model: Model, centre: Floats, objectives: int) -> Floats:
    """Move slowly toward sides along which the outputs bend alike. A constraint counts when it is near.

    The sides are relative to the radius, and their geometric mean is 1.
    """
    steps = np.diag(radius * lengths)
    outputs = model(np.vstack([centre, centre + steps, centre - steps]))
    up, down = np.split(outputs[1:] - outputs[0], 2)
    change = np.abs(up) + np.abs(down)
    scale = change.max(axis=0) + np.abs(outputs[0])
    scale[:objectives] = change[:, :objectives].max()
    bend = np.log(((np.abs(up + down) + SLOPE_SHARE * change) / (scale + 1e-300)).max(axis=1) + LEAST_BEND)
    logs = SHAPE_MEMORY * np.log(lengths) - SHAPE_RATE * bend
    return np.exp(np.clip(logs - logs.mean(), -MOST_LOG_LENGTH, MOST_LOG_LENGTH))
