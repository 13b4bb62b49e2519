"""One warped Gaussian process per output: a model of the whole space that knows how unsure it is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from desdeo_lemoo.core.arrays import Floats, Mask, packed
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.features import Features
from desdeo_lemoo.models.gaussian.hyperparameters import JITTER, NOISE, POWER, SHIFT, kernel_of, most_probable
from desdeo_lemoo.models.gaussian.kernel import Kernel
from desdeo_lemoo.models.gaussian.warp import Warp

TUNING_DESIGNS = 120
"""Hyperparameters are chosen on at most this many designs, since that takes dozens of factorisations."""
LEAST_FACTOR = 1e-6
"""A result that is said to be exact keeps this share of the others' noise."""
CHUNK = 15_000
"""Predictions go in parts of about this many covariances, which stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """Points are in the unit cube. Outputs have the units that they were given in, one column each."""

    features: Features
    hyperparameters: Floats
    warp: Warp
    known: Floats
    """The features of the designs fitted."""
    warped: Floats
    """Their warped outputs, one row per output. NaN is a result that is missing, and so has no weight."""
    whitening: Floats
    """The inverse of each output's Cholesky factor."""
    weights: Floats
    constant: Floats
    variance: Floats
    """The unit of each output's kernel."""
    spread: Floats
    """The range of each output over the designs fitted."""
    factors: Floats
    """On the variance of each result's noise, shaped like `warped`. They are 1 unless standard errors were stated."""

    @classmethod
    def fit(
        cls,
        space: Space,
        points: Floats,
        outputs: Floats,
        signs: Floats,
        *,
        noisy: Mask | bool = False,
        errors: Floats | None = None,
        start: Floats | None = None,
        tune: bool = True,
    ) -> "GaussianProcess":
        """`signs` is 1 where low values of an output matter most and -1 where high ones do.

        `errors` are the outputs' standard errors, or NaN. The noise follows their ratios, and is never below them.
        `start` is the hyperparameters of an earlier fit. They are improved, or kept as they are unless `tune`.
        """
        features = Features(space).centred(points)
        known, best = features(points), signs * np.nanmin(signs * outputs, axis=0)
        heights = signs * (outputs - best)
        unit = np.array([np.median(column[column > 0]) if (column > 0).any() else 1.0 for column in heights.T])
        stated = np.zeros(outputs.shape[::-1]) if errors is None else _variances(errors / unit)
        level = stated.mean(axis=1, keepdims=True)
        factors = np.where(level > 0, np.maximum(stated / (level + 1e-300), LEAST_FACTOR), 1.0)
        if start is None or tune:
            starts = [None] * len(signs) if start is None else start
            each = zip((heights / unit).T, noisy | (level[:, 0] > 0), starts, factors, strict=True)
            start = np.array([_tuned(features, known, *output) for output in each])
        warp = Warp(best, signs * unit * np.exp(packed(start[:, SHIFT])), start[:, POWER])
        warped = warp(outputs).T
        whitening = _whitening(start, features, known, np.isnan(warped), factors)
        constant, residuals = _centred(whitening, warped)
        variance = (residuals * residuals).sum(axis=1) / np.maximum(np.isfinite(warped).sum(axis=1) - 1, 1)
        if level.any():
            floor = stated * (unit / warp.inverse(np.nan_to_num(warped.T))[1]).T ** 2
            variance = np.where(variance > 0, variance, floor.mean(axis=1))
            factors = np.maximum(factors, floor / (variance * np.exp(packed(start[:, NOISE])) + 1e-300)[:, None])
            whitening = _whitening(start, features, known, np.isnan(warped), factors)
            constant, residuals = _centred(whitening, warped)
        weights = residuals[:, None] @ whitening
        return cls(
            features,
            start,
            warp,
            known,
            warped,
            whitening,
            weights,
            constant,
            variance,
            np.nanmax(heights, axis=0),
            factors,
        )

    def __call__(self, points: Floats) -> Floats:
        """The posterior median, which is also the mean unless the output is warped."""
        means = [self._mean(self._kernel(part, self.known)) for part in self._parts(points)]
        return self.warp.inverse(np.vstack(means))[0]

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The outputs without noise, and their standard deviations: half the width of a 68% interval."""
        mean, deviation = self.posterior(points)
        low, middle, high = self.warp.inverse(np.array([mean - deviation, mean, mean + deviation]))[0]
        return middle, np.abs(high - low) / 2

    def posterior(self, points: Floats) -> tuple[Floats, Floats]:
        """The means and standard deviations of the warped outputs, which are normal and independent."""
        ones = self.whitening.sum(axis=2, keepdims=True)
        means, variances = [], []
        for part in self._parts(points):
            covariance = self._kernel(part, self.known)
            white = covariance @ self.whitening.swapaxes(1, 2)
            of_constant = (1 - white @ ones) ** 2 / (ones * ones).sum(axis=1, keepdims=True)
            means.append(self._mean(covariance))
            variances.append((self._kernel.diagonal(part) - (white * white).sum(axis=2) + of_constant[:, :, 0]).T)
        return np.vstack(means), np.sqrt(np.maximum(np.vstack(variances), 0) * self.variance)

    def jacobian(self, point: Floats) -> Floats:
        """One row per output."""
        feature = self.features(point[None])
        slopes = self.warp.inverse(self._mean(self._kernel(feature, self.known)))[1]
        return slopes.T * self.features.along_axes(
            self._kernel.gradient(feature, self.known, self.weights), point[None]
        )

    def expecting(self, points: Floats) -> "GaussianProcess":
        """The model once these points have given what it predicts: the same means, and less doubt near them."""
        known = np.vstack([self.known, self.features(points)])
        warped = np.hstack([self.warped, self.posterior(points)[0].T])
        factors = np.pad(self.factors, ((0, 0), (0, len(points))), mode="median")
        return replace(
            self,
            known=known,
            warped=warped,
            whitening=_whitening(self.hyperparameters, self.features, known, np.isnan(warped), factors),
            factors=factors,
            weights=np.pad(self.weights, ((0, 0), (0, 0), (0, len(points)))),
        )

    @property
    def warped_noise(self) -> Floats:
        return np.sqrt(self.variance * np.exp(packed(self.hyperparameters[:, NOISE])) * np.median(self.factors, axis=1))

    @property
    def noise(self) -> Floats:
        """The standard deviation of what no smooth function explains, at each output's median."""
        return self.warped_noise * np.abs(self.warp.inverse(np.nanmedian(self.warped, axis=1))[1])

    @cached_property
    def residuals(self) -> Floats:
        """Each fitted output less its prediction from the other designs (Rasmussen and Williams, equation 5.12)."""
        ones = self.whitening.sum(axis=2)[:, None]
        of_constant = (ones @ self.whitening)[:, 0] ** 2 / (ones * ones).sum(axis=2)
        precisions = np.maximum((self.whitening**2).sum(axis=1) - of_constant, 1e-300)
        observed, predicted = self.warp.inverse(
            np.array([self.warped.T, (self.warped - self.weights[:, 0] / precisions).T])
        )[0]
        return observed - predicted

    @property
    def error(self) -> Floats:
        """The mean leave-one-out error of each output."""
        return np.nanmean(np.abs(self.residuals), axis=0)

    @cached_property
    def _kernel(self) -> Kernel:
        return kernel_of(self.hyperparameters, self.features)

    def _mean(self, covariance: Floats) -> Floats:
        return (covariance @ self.weights.swapaxes(1, 2))[:, :, 0].T + self.constant

    def _parts(self, points: Floats) -> list[Floats]:
        features, size = self.features(points), max(CHUNK // self.warped.size, 16)
        return [features[first : first + size] for first in range(0, max(len(points), 1), size)]


def _variances(errors: Floats) -> Floats:
    """A row per output. A result without a standard error is taken to be like the others."""
    squares, is_stated = np.nan_to_num(errors.T) ** 2, np.isfinite(errors.T)
    return np.where(is_stated, squares, (squares.sum(axis=1) / np.maximum(is_stated.sum(axis=1), 1))[:, None])


def _centred(whitening: Floats, warped: Floats) -> tuple[Floats, Floats]:
    """Each output's constant, and its whitened departures from that."""
    ones, residuals = whitening.sum(axis=2), (whitening @ np.nan_to_num(warped)[:, :, None])[:, :, 0]
    constant = (ones * residuals).sum(axis=1) / (ones * ones).sum(axis=1)
    return constant, residuals - ones * constant[:, None]


def _tuned(
    features: Features, known: Floats, heights: Floats, noisy: bool, start: Floats | None, factors: Floats
) -> Floats:
    given = np.flatnonzero(np.isfinite(heights))
    some = given[np.linspace(0, len(given) - 1, min(len(given), TUNING_DESIGNS)).astype(int)]
    return most_probable(features, known[some], heights[some], noisy, start, factors[some])


def _whitening(hyperparameters: Floats, features: Features, known: Floats, missing: Mask, factors: Floats) -> Floats:
    matrices = kernel_of(hyperparameters, features)(known, known)
    for matrix, noise, gaps in zip(
        matrices, np.exp(packed(hyperparameters[:, NOISE]))[:, None] * factors, missing, strict=True
    ):
        gaps = np.flatnonzero(gaps)
        matrix[gaps] = matrix[:, gaps] = 0
        matrix[gaps, gaps] = 1
        for jitter in JITTER * matrix.diagonal().mean() * 100.0 ** np.arange(7):
            factor, failed = lapack.dpotrf(matrix + np.diag(noise + jitter), lower=1)
            if not failed:
                break
        matrix[:] = lapack.dtrtri(factor, lower=1)[0]
        matrix[gaps, gaps] = 0
    return matrices
