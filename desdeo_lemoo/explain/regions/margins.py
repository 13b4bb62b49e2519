"""Local models of how far designs around a solution are from ceasing to be good."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.explain.regions.surroundings import Surroundings


class Margins:
    """One column per objective, per constraint and per fence against barriers. A good design has none below 0.

    `error` is how wrong the last models were on fresh designs from the box. It is taken off the margins,
    growing with the square of the distance from the solution.
    """

    def __init__(self, around: Surroundings, error: Floats | None) -> None:
        self.around, self.solution, self.unit = around, around.solution, around.unit
        self.model, self._fences, centre = around.model, around.fences, around.centre
        self._shift = around.measured(np.array([around.row]))[0] - self.model(0 * centre[None])[0]
        self.sizes = np.append(self.model.spread, np.ones(len(self._fences)))
        """How much each margin varies nearby, which says what is only rounding."""
        doubt = 0 * self._shift if error is None else np.minimum(error, self.model.error)
        self._doubt = doubt / (centre @ centre + len(centre) / 12)

    def error(self, rows: Rows) -> Floats:
        around = self.around
        predicted = self.model(around.in_widths(around.archive.points[rows])) + self._shift
        return np.sqrt(((predicted - around.measured(rows)) ** 2).mean(axis=0))

    def __call__(self, points: Floats) -> Floats:
        x = self.around.in_widths(points)
        modelled = self.model(x) + self._shift - self._doubt * (x * x).sum(axis=1, keepdims=True)
        return np.hstack([modelled, x @ self._fences[:, :-1].T + self._fences[:, -1] - 0.5])

    def gradients(self, points: Floats, columns: Rows) -> Floats:
        """The gradient of one margin at each point."""
        x, modelled = self.around.in_widths(points), columns < len(self._shift)
        gradients, outputs = np.empty_like(x), columns[modelled]
        gradients[modelled] = self.model.gradients(x[modelled], outputs) - 2 * self._doubt[outputs, None] * x[modelled]
        gradients[~modelled] = self._fences[columns[~modelled] - len(self._shift), :-1]
        return gradients / self.unit
