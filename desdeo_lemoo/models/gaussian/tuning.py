"""Keep a Gaussian process's hyperparameters from one fit to the next, since choosing them is most of the cost."""

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Mask, Rows
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.gaussian.process import GaussianProcess

NEW_SHARE = 0.04  # tuned
"""The hyperparameters are improved once this share of the designs is new to them."""
FRESH_START_EVERY = 4  # tuned
"""So many improvements in a row may have stayed at an optimum that the new designs no longer favour."""


class Tuning:
    """No hyperparameter depends on an output's units, so they outlast a change of the goal or its scale."""

    def __init__(self) -> None:
        self._hyperparameters: Floats | None = None
        self._rows = NO_ROWS
        self._noisy = np.empty(0, dtype=bool)
        self._count = 0

    def fit(
        self,
        space: Space,
        rows: Rows,
        points: Floats,
        outputs: Floats,
        signs: Floats,
        noisy: Mask,
        errors: Floats | None = None,
    ) -> GaussianProcess:
        """`rows` identify the points."""
        if not np.array_equal(noisy, self._noisy):  # other outputs, or another prior for them
            self._hyperparameters, self._rows, self._noisy, self._count = None, NO_ROWS, noisy, 0
        if tune := len(np.setdiff1d(rows, self._rows)) >= NEW_SHARE * len(rows):
            self._rows, self._count = rows, self._count + 1
        start = None if tune and self._count % FRESH_START_EVERY == 0 else self._hyperparameters
        process = GaussianProcess.fit(space, points, outputs, signs, noisy=noisy, errors=errors, start=start, tune=tune)
        self._hyperparameters = process.hyperparameters
        return process
