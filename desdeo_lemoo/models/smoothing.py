"""A landscape whose local models see noisy results through a Gaussian process."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask, Rows
from desdeo_lemoo.models.composed import Process
from desdeo_lemoo.models.landscape import Landscape


class SmoothedLandscape(Landscape):
    """A noisy output's value at a design is the mean that all runs suggest. Other outputs are as they were measured.

    Leave-one-out errors then say how well a model follows those means, and not how right the means are.
    """

    _fitted: tuple[int, Process] | None = None

    def values(self, rows: Rows) -> Floats:
        values = super().values(rows)
        if not self.archive.noisy:
            return values
        return np.where(self._noisy & np.isfinite(values), self._smoother(self.archive.points[rows]), values)

    @property
    def noise(self) -> Floats:
        """The standard deviation of each output's runs, judged from all designs and not only from the repeated ones."""
        return self._noisy * self._smoother.noise

    @property
    def _noisy(self) -> Mask:
        return np.append(self.archive.noise, self.archive.constraint_noise) > 0

    @property
    def _smoother(self) -> Process:
        if self._fitted is None or self._fitted[0] != len(self.archive):
            self._fitted = len(self.archive), self.gaussian_process()
        return self._fitted[1]
