"""Predictions for people to read, each with an uncertainty that holds the true value nine times in ten or more."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.gaussian.process import GaussianProcess
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.models.planes import separating_planes
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.bayesian.proposals import predicted_best
from desdeo_lemoo.search.surrogate import Surrogate

DEVIATIONS = 2
"""An uncertainty is shown as this many standard deviations."""
REFITS = 3  # tuned
NEARBY = 3  # tuned
"""A design is near a point within this many times the distance from the point to the nearest fitted design."""
SCARCITY = 2  # tuned
"""Few designs hide a model's errors. With this many for each variable, the uncertainty is doubled."""
MOST_CHECKED = 2000
"""Of the designs that the model was not fitted to, about this many are used to find its errors."""
MOST_FAILED = 150
"""Failed designs that planes are fitted to."""
TINY = 1e-12


class Predictor(Landscape):
    """One model for every goal of a snapshot, since they all have the same outputs.

    A Gaussian process's own deviation takes its hyperparameters for known and the function for smooth, so it is often
    several times too small. Two terms make up for that: how far refits on part of the designs disagree with the model,
    and the largest error that it makes nearby.
    """

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        archive, fitted = self.archive, self._representative()
        self._best_row = goal.best()
        self._for_goals, self._model = super().gaussian_process(), self.posterior()
        points, outputs = archive.points, np.hstack([archive.objectives, archive.constraints])
        noisy = archive.noisy & (np.arange(outputs.shape[1]) < archive.objective_count)
        signs, parts = np.sign(self._model.warp.shift), np.arange(len(fitted)) % REFITS
        subsets = [fitted[parts != part] for part in range(REFITS) if len(fitted) > 1]
        self._refits = [GaussianProcess.fit(archive.space, points[s], outputs[s], signs, noisy=noisy) for s in subsets]

        others = _thinned(np.setdiff1d(archive.rows[archive.succeeded(archive.rows)], fitted), MOST_CHECKED)
        errors = np.vstack([self._model.residuals, outputs[others] - self._model(points[others])])
        self._errors = np.maximum(np.abs(errors) - DEVIATIONS * self._model.noise * noisy, 0)
        self._checked = self._model.features(points[np.append(fitted, others)])
        gaps = cdist(self._checked, self._model.known)
        self._gaps = np.where(gaps > TINY, gaps, np.inf).min(axis=1, keepdims=True)

    def gaussian_process(self, rows: Rows | None = None, purpose: str = "whole") -> GaussianProcess:
        return self._for_goals if rows is None else super().gaussian_process(rows, purpose)

    def predict(self, point: Floats) -> tuple[Floats, Floats]:
        """The objectives and then the constraints at one point of the unit cube, and their uncertainties."""
        (values,), (deviations,) = self._model.predict(point[None])
        disagreement = np.sqrt(sum((refit(point[None])[0] - values) ** 2 for refit in self._refits) / REFITS)
        # A warp can run away, in a refit or at another design. That says nothing of this point.
        most = np.maximum(self._model.spread, np.abs(values - self._model.warp.origin))
        disagreement, error = np.minimum([disagreement, self._largest_error_near(point)], most)
        scarcity = 1 + SCARCITY * len(point) / len(self._model.known)
        return values, scarcity * np.hypot(DEVIATIONS * np.hypot(deviations, disagreement), error)

    def best_for(self, goal: Goal) -> Floats:
        """The point that is predicted to be best, on the side of the failures where designs have worked."""
        rng = np.random.default_rng(0)
        if len(self._planes) == 0:
            return predicted_best(goal, rng, self)
        start = self.archive.points[goal.best()]
        surrogate = Surrogate(goal, self._for_goals, self._planes)
        return surrogate.minimise(start, Box.unit(len(start)), rng)

    @cached_property
    def _planes(self) -> Floats:
        """Rows (normal, offset) that cut the failures off, each through the last designs that worked."""
        archive, rows = self.archive, self.archive.rows
        worked, failed = rows[archive.succeeded(rows)], rows[~archive.succeeded(rows)]
        worked, failed = _thinned(worked, MOST_CHECKED), _thinned(failed, MOST_FAILED)
        failed = self.nearest(failed, archive.points[self._best_row], len(failed))
        planes = separating_planes(archive.points[worked], archive.points[failed])
        planes[:, -1] -= 1
        return planes / np.linalg.norm(planes[:, :-1], axis=1, keepdims=True)

    def _largest_error_near(self, point: Floats) -> Floats:
        """An error at a design that was farther from the fitted ones than the point is counts for that much less."""
        (distances,) = cdist(self._model.features(point[None]), self._checked)
        gap = distances[: len(self._model.known)].min()
        near = distances <= NEARBY * gap
        return (self._errors[near] * np.minimum(gap / self._gaps[near], 1)).max(axis=0)


def _thinned(rows: Rows, most: int) -> Rows:
    return rows[:: len(rows) // most + 1]
