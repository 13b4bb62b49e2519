"""Peel poor points off a set, as Friedman and Fisher's PRIM does."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask

SLICES, MOST_PEELS = (0.01, 0.03, 0.08, 0.25), 30  # tuned


def peeled(reaches: Floats, poor: Mask, poor_share: float) -> Floats:
    """Where each side must end for no more than `poor_share` to be left; infinite if it may stay.

    `reaches` has a column per side, with how far each point lies toward it from the solution, which stays inside.
    Each step takes off the slice in which most points are poor.
    """
    places = np.full(reaches.shape[1], np.inf)
    for _ in range(MOST_PEELS):
        if poor.sum() <= poor_share * len(poor):
            break
        options = np.maximum(np.quantile(reaches, 1 - np.array(SLICES), axis=0, method="lower"), 0)
        beyond = reaches > options[:, None]
        density = (beyond[:, poor].sum(axis=1) - 1) / (beyond.sum(axis=1) + 1)
        best, side = np.unravel_index(density.argmax(), density.shape)
        if density[best, side] <= poor.mean():
            break
        places[side], kept = options[best, side], ~beyond[best, :, side]
        reaches, poor = reaches[kept], poor[kept]
    return places
