"""Tell flat penalties and jumps from steep slopes."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats

STEEPER = 5  # tuned
"""A jump rises this many times as steeply as any slope nearby."""
FLAT, HUGE = 0.3, 100  # tuned
"""Penalties differ by less than the first share of the empty band under them, or that is the second times as wide as
all other values. A steep function leaves wide bands too, but neither of these."""


def penalty_level(heights: Floats) -> float:
    """The normalised value above which results are penalties; infinite if there seem to be none.

    Many simulations report a huge number instead of failing. It shows as a wide, empty band of values.
    """
    heights = np.sort(heights)
    bands, below, above = np.diff(heights), np.maximum(heights[:-1] - heights[:1], 1), heights[-1:] - heights[1:]
    wide = np.flatnonzero((bands > below) & ((above < FLAT * bands) | (bands > HUGE * below)))
    wide = wide[(wide >= 2) & (wide < len(heights) - 3)]
    return float(heights[wide[-1] : wide[-1] + 2].mean()) if len(wide) else np.inf


def jump_height(rises: Floats, changes: Floats, distances: Floats, witnesses: int, least: float) -> float:
    """The lowest rise above `least`, from a design to a neighbour, that is far too steep for a slope; else infinite.

    At least `witnesses` lower neighbours say how steep slopes are here. Their objectives' `changes` count too,
    since the fitness itself is flat along a valley's floor.
    """
    order = np.argsort(rises)
    rises, distances = rises[order], distances[order]
    steepest = np.maximum.accumulate(np.maximum(changes[order], np.abs(rises)) / distances)[:-1]
    jumps = rises[1:] > np.maximum(np.maximum(STEEPER * steepest * distances[1:], 2 * rises[:-1]), least)
    return float(rises[witnesses:][jumps[witnesses - 1 :]].min(initial=np.inf))
