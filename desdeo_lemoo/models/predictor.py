"""Predictions for people to read, each with an uncertainty that holds the true value nine times in ten or more."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.models.composed import ComposedProcess, Process
from desdeo_lemoo.models.gaussian.process import GaussianProcess
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.model import Outputs
from desdeo_lemoo.models.planes import separating_planes

DEVIATIONS = 2
"""An uncertainty is shown as this many standard deviations."""
REFITS = 3  # tuned
NEARBY = 3  # tuned
"""A design is near a point within this many times the distance from the point to the nearest fitted design."""
SCARCITY = 3  # tuned
"""Few designs hide a model's errors. With this many for each variable, the uncertainty is doubled."""
MOST_CHECKED = 2000
"""Of the designs that the model was not fitted to, about this many are used to find its errors."""
MOST_FAILED = 150
"""Failed designs that planes are fitted to."""
TINY = 1e-12


class Predictor(Landscape):
    """One model serves every goal, since they all have the same outputs.

    A Gaussian process's own deviation takes its hyperparameters for known and the function for smooth, so it is often
    several times too small. Two terms make up for that: how far refits on part of the designs disagree with the model,
    and the largest error that it makes nearby.
    """

    def __init__(self, goal: Outputs) -> None:
        super().__init__(goal)
        archive, fitted = self.archive, self._representative()
        self._best_row = int(np.lexsort(goal.scores(archive.rows)[::-1])[0])
        self._for_goals, whole = super().gaussian_process(), self.posterior()
        self._model: GaussianProcess = whole.inner if isinstance(whole, ComposedProcess) else whole
        self._composition = whole.composition if isinstance(whole, ComposedProcess) else None
        points, outputs = archive.points, np.hstack([archive.objectives, archive.constraints])
        noisy = archive.noisy & (np.arange(outputs.shape[1]) < archive.objective_count)
        if self._composition is not None and archive.formulas is not None:
            outputs, noisy = archive.measured(archive.rows), archive.noisy & archive.formulas.in_objectives
        signs, parts = np.sign(self._model.warp.shift), np.arange(len(fitted)) % REFITS
        subsets = [fitted[parts != part] for part in range(REFITS) if len(fitted) > 1]
        self._refits = [
            GaussianProcess.fit(
                archive.space,
                points[s],
                outputs[s],
                signs,
                noisy=noisy,
                errors=archive.errors(s) if self._composition else None,
            )
            for s in subsets
        ]

        others = _thinned(np.setdiff1d(archive.rows[archive.succeeded(archive.rows)], fitted), MOST_CHECKED)
        errors = np.vstack([self._model.residuals[: len(fitted)], outputs[others] - self._model(points[others])])
        self._errors = np.maximum(np.abs(errors) - DEVIATIONS * self._model.noise * noisy, 0)
        self._checked = self._model.features(points[np.append(fitted, others)])
        gaps = cdist(self._checked, self._checked[: len(fitted)])
        self._count = len(fitted)
        self._gaps = np.where(gaps > TINY, gaps, np.inf).min(axis=1, keepdims=True)

    def gaussian_process(self, rows: Rows | None = None, purpose: str = "whole") -> Process:
        return self._for_goals if rows is None else super().gaussian_process(rows, purpose)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The objectives and then the constraints at points of the unit cube, and their standard deviations."""
        return self._composed(points, *self._modelled(points))

    def results(self, points: Floats) -> tuple[Floats, Floats]:
        """The same for one new run of each point, whose noise counts too."""
        return self._composed(points, *self._of_one_run(points))

    def outputs_behind(self, points: Floats) -> dict[str, tuple[Floats, Floats]]:
        """The same by name, for the outputs that formulas are applied to. Empty if there are no such formulas."""
        if self._composition is None or self.archive.formulas is None:
            return {}
        columns = zip(self.archive.formulas.modelled, *(table.T for table in self._of_one_run(points)), strict=True)
        return {name: (values, deviations) for name, values, deviations in columns if isinstance(name, str)}

    def _composed(self, points: Floats, values: Floats, deviations: Floats) -> tuple[Floats, Floats]:
        if self._composition is None:
            return values, deviations
        return self._composition(points, values), self._composition.deviations(points, values, deviations)

    def _modelled(self, points: Floats) -> tuple[Floats, Floats]:
        values, deviations = self._model.predict(points)
        disagreement = np.sqrt(sum(((refit(points) - values) ** 2 for refit in self._refits), 0 * values) / REFITS)
        # A warp can run away, in a refit or at another design. That says nothing of this point.
        most = np.maximum(self._model.spread, np.abs(values - self._model.warp.origin))
        errors = np.reshape([self._largest_error_near(point) for point in points], values.shape)
        disagreement, errors = np.minimum([disagreement, errors], most)
        scarcity = 1 + SCARCITY * points.shape[1] / self._count
        return values, scarcity * np.hypot(np.hypot(deviations, disagreement), errors / DEVIATIONS)

    def _of_one_run(self, points: Floats) -> tuple[Floats, Floats]:
        values, deviations = self._modelled(points)
        return values, np.hypot(deviations, self._model.noise)

    @cached_property
    def planes(self) -> Floats:
        """Rows (normal, offset) that cut the failures off, each through the last designs that worked."""
        archive, rows = self.archive, self.archive.rows
        worked, failed = rows[archive.succeeded(rows)], np.array(list(archive.failures), int)
        worked, failed = _thinned(worked, MOST_CHECKED), _thinned(failed, MOST_FAILED)
        failed = self.nearest(failed, archive.points[self._best_row], len(failed))
        planes = separating_planes(archive.points[worked], archive.points[failed])
        planes[:, -1] -= 1
        return planes / np.linalg.norm(planes[:, :-1], axis=1, keepdims=True)

    def _largest_error_near(self, point: Floats) -> Floats:
        """An error at a design that was farther from the fitted ones than the point is counts for that much less."""
        (distances,) = cdist(self._model.features(point[None]), self._checked)
        gap = distances[: self._count].min()
        near = distances <= NEARBY * gap
        return (self._errors[near] * np.minimum(gap / self._gaps[near], 1)).max(axis=0)


def _thinned(rows: Rows, most: int) -> Rows:
    return rows[:: len(rows) // most + 1]
