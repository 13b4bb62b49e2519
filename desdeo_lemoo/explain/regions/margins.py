"""How far designs around a solution are from ceasing to be good, by the local models."""

from functools import cached_property

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.models.composed import Process
from desdeo_lemoo.models.neighbourhood import Neighbourhood

NOISE_MARGIN = 2.5  # tuned
"""Standard deviations of room that the mean of a noisy output needs, so that nearly every run is good."""
LEAST_ROOM = 0.5  # tuned
"""Standard deviations that a mean may always lose. A box that is narrower still is hardly any surer."""
SLOPE_STEP = 1e-6
BARRIER = "failures or jumps"


class Margins:
    """A column per objective, constraint, plane against barriers and known inequality. Good designs have none below 0.

    `error` is how wrong the last models were on fresh designs from the box. It is taken off the margins,
    growing with the square of the distance from the solution. `choices` are the values that each choice may take.
    """

    def __init__(
        self, around: Neighbourhood, goodness: Goodness, choices: dict[int, tuple[float, ...]], error: Floats | None
    ) -> None:
        archive, loss, model = around.archive, goodness.fitness, around.model
        self.around, self.solution, self.unit = around, around.point, around.lengths
        self.space, self.choices = archive.space, choices
        self._outputs = (*goodness.scale.names, *archive.constraint_names)
        self.modelled = len(around.values)
        """The number of columns that come from the model."""
        self.barrier_columns = slice(self.modelled, self.modelled + len(around.barriers.planes))
        self._signs = np.where(np.arange(self.modelled) < len(loss.origin), -1.0, 1.0)
        self._limits = np.append(loss.origin + loss.tolerance, np.zeros(self.modelled - len(loss.origin)))
        if (repeated := np.append(archive.noise / goodness.scale.range, archive.constraint_noise)).any():
            noise = np.maximum(repeated, goodness.landscape.noise)
            least = np.where(noise > 0, LEAST_ROOM * noise - self._signs * around.values, -np.inf)
            self._limits = np.maximum(self._limits - NOISE_MARGIN * noise, least)
        known = np.abs(self.space.margins(np.array([around.centre, around.centre + around.lengths / 2]).clip(0, 1)))
        self.sizes = np.concatenate([model.spread, np.ones(len(around.barriers.planes)), known.max(axis=0)])
        """How much each margin varies nearby, which says what is only rounding."""
        centre = around.in_widths(around.centre)
        doubt = 0 * self._signs if error is None else np.minimum(error, model.error)
        self._doubt = doubt / (centre @ centre + len(centre) / 12)
        # The model has since learnt from those designs, so its error lies between that and its leave-one-out error.
        fresh = 0 * self._signs if error is None else np.where(self._signs < 0, np.sqrt(error * model.error), 0)
        self._error_per_width = fresh / np.sqrt(centre @ centre + len(centre) / 12)
        self.caution = 0.0
        """How many times that error is also taken off the objectives' margins, in proportion to the distance."""

    def __call__(self, points: Floats) -> Floats:
        x = self.around.in_widths(points)
        modelled = self._limits + self._signs * self.around.predict(points)
        squares = (x * x).sum(axis=1, keepdims=True)
        doubt = self._doubt * squares + self.caution * self._error_per_width * np.sqrt(squares)
        return self._with_unmodelled(modelled - doubt, points)

    def predicted(self, points: Floats, deviations: float = 0.0) -> Floats:
        """The margins by all designs, and not only the nearest, plus this many standard deviations.

        This is slower, but also right far from the box.
        """
        if self.process is None:
            values, doubt = self.around.predict(points), self.around.model.error
        else:
            both = np.vstack([self.solution, points])
            values, doubt = self.process.predict(both) if deviations else (self.process(both), 0 * both[:, :1])
            values, doubt = self.around.values + values[1:] - values[0], doubt[1:]
        return self._with_unmodelled(self._limits + self._signs * values + deviations * doubt, points)

    @cached_property
    def names(self) -> list[str]:
        """What each column stands for."""
        space = self.space
        bounds = [f"the bounds of {space.names[j]}" for j in space.derived for _ in range(2 + space.discrete[j])]
        known = [c.text for c in space.constraints if c.text not in space.derived.values()]
        return [*self._outputs, *[BARRIER] * len(self.around.barriers.planes), *bounds, *known]

    @cached_property
    def process(self) -> Process | None:
        return self.around.landscape.affordable_process(self.around.row)

    def _with_unmodelled(self, modelled: Floats, points: Floats) -> Floats:
        return np.hstack([modelled, self.around.barriers.clearance(points) - 0.5, self.space.margins(points)])

    def gradients(self, points: Floats, columns: Rows) -> Floats:
        """The gradient of one margin at each point."""
        gradients, planes = np.empty_like(points), self.around.barriers.planes
        modelled, known = columns < self.modelled, columns >= self.modelled + len(planes)
        outputs = columns[modelled]
        slopes = self._signs[outputs, None] * self.around.model.gradients(points[modelled], outputs)
        x = self.around.in_widths(points[modelled])
        rate = self.caution * self._error_per_width[outputs] / (np.linalg.norm(x, axis=1) + 1e-300)
        gradients[modelled] = slopes - (2 * self._doubt[outputs] + rate)[:, None] * x / self.unit
        gradients[~modelled & ~known] = planes[columns[~modelled & ~known] - self.modelled, :-1]
        for i in np.flatnonzero(known):
            steps = np.where(points[i] < 0.5, SLOPE_STEP, -SLOPE_STEP)
            margins = self.space.margins(np.vstack([points[i], points[i] + np.diag(steps)]))
            gradients[i] = (margins[1:] - margins[0])[:, columns[i] - self.modelled - len(planes)] / steps
        return gradients

    def on_grid(self, points: Floats, shares: Floats | None = None) -> Floats:
        """The points at the centres of their cells. Each choice takes the open value that its share, 0 to 1, picks."""
        space, points = self.space, np.clip(points, 0, 1)
        for axis in np.flatnonzero(space.cell):
            cell = space.cell[axis]
            index = np.minimum(points[:, axis] // cell, round(1 / cell) - 1)
            if space.unordered[axis] and shares is not None:
                values = np.array(self.choices[space.free[axis]])
                index = values[(shares[:, axis] * len(values)).astype(int)]
            points[:, axis] = (index + 0.5) * cell
        return points
