"""How wrong a model has been. Its own deviation is too small far from a search's crowd of designs."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.models.gaussian.process import GaussianProcess

ALIKE = 8  # tuned
TINY = 1e-12


def past_error(process: GaussianProcess, point: Floats) -> Floats:
    """The root mean square of the leave-one-out errors, at the designs that were about as far from all others.

    Noise is taken out, and the error at a design that was farther from the others counts for that much less.
    """
    between = cdist(process.known, process.known)
    isolation = np.where(between > TINY, between, np.inf).min(axis=1)
    distance = max(cdist(process.features(point), process.known).min(), TINY)
    alike = np.argsort(np.abs(np.log(isolation / distance)))[:ALIKE]
    squares = (process.residuals[alike] ** 2 - process.noise**2) * np.minimum(distance / isolation[alike, None], 1) ** 2
    return np.sqrt(np.maximum(squares.mean(axis=0), 0))
