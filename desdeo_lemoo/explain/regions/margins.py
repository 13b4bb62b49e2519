"""How far designs around a solution are from ceasing to be good, by the local models."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.models.neighbourhood import Neighbourhood


class Margins:
    """One column per objective, per constraint and per plane against barriers. A good design has none below 0.

    `error` is how wrong the last models were on fresh designs from the box. It is taken off the margins,
    growing with the square of the distance from the solution.
    """

    def __init__(self, around: Neighbourhood, error: Floats | None) -> None:
        self.around, self.solution, self.unit = around, around.point, around.lengths
        model, count, centre = around.model, len(around.tolerance), around.in_widths(around.centre)
        self._signs = np.where(np.arange(len(around.values)) < count, -1.0, 1.0)
        self._limits = np.append(around.values[:count] + around.tolerance, np.zeros(len(around.values) - count))
        self.sizes = np.append(model.spread, np.ones(len(around.barriers.planes)))
        """How much each margin varies nearby, which says what is only rounding."""
        doubt = 0 * self._signs if error is None else np.minimum(error, model.error)
        self._doubt = doubt / (centre @ centre + len(centre) / 12)

    def __call__(self, points: Floats) -> Floats:
        x = self.around.in_widths(points)
        modelled = self._limits + self._signs * self.around.predict(points)
        doubt = self._doubt * (x * x).sum(axis=1, keepdims=True)
        return np.hstack([modelled - doubt, self.around.barriers.clearance(points) - 0.5])

    def gradients(self, points: Floats, columns: Rows) -> Floats:
        """The gradient of one margin at each point."""
        modelled = columns < len(self._signs)
        gradients, outputs = np.empty_like(points), columns[modelled]
        doubt = 2 * self._doubt[outputs, None] * self.around.in_widths(points[modelled]) / self.unit
        gradients[modelled] = (
            self._signs[outputs, None] * self.around.model.gradients(points[modelled], outputs) - doubt
        )
        gradients[~modelled] = self.around.barriers.planes[columns[~modelled] - len(self._signs), :-1]
        return gradients
