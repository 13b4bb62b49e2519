"""What the Gaussian process believes before it has seen anything: a quadratic trend with smooth departures."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Kernel:
    """A Matern 5/2 of variance 1, plus four polynomial parts. Each field has one row per output.

    The parts are a plane, a full quadratic, a quadratic without products, and a bowl that bends alike on all axes.
    The simpler ones take fewer designs to learn, so they are offered beside the one that contains them.
    """

    relevance: Floats
    """The factor on each feature, shaped (outputs, 1, features)."""
    shear: Floats
    """What each of the first few features adds to each other of them, before `relevance` acts."""
    frequency: Floats
    """The square root of 5 over the Matern's length, shaped (outputs, 1, 1) like each of `variances`."""
    variances: tuple[Floats, ...]

    def __call__(self, first: Floats, second: Floats) -> Floats:
        """The covariances, shaped (outputs, first, second)."""
        a, b = self._mapped(first), self._mapped(second).swapaxes(1, 2)
        plane, quadratic, squares, bowl = self.variances
        a2, b2, inner = a * a, b * b, a @ b
        norms_a, norms_b = a2.sum(axis=2, keepdims=True), b2.sum(axis=1, keepdims=True)
        r = self.frequency * np.sqrt(np.abs(norms_a + norms_b - 2 * inner))
        covariance = (1 + r * (1 + r / 3)) * np.exp(-r)
        covariance += (plane + quadratic * inner) * inner
        covariance += (squares * a.shape[2] * a2 + bowl * norms_a) @ b2
        return covariance

    def diagonal(self, features: Floats) -> Floats:
        """The prior variances, shaped (outputs, points)."""
        plane, quadratic, squares, bowl = (variance[:, 0] for variance in self.variances)
        a2 = self._mapped(features) ** 2
        norms = a2.sum(axis=2)
        return 1 + (plane + (quadratic + bowl) * norms) * norms + squares * a2.shape[2] * (a2 * a2).sum(axis=2)

    def gradient(self, feature: Floats, known: Floats, weights: Floats) -> Floats:
        """The gradient at one point of its covariances with `known`, summed with `weights` (outputs, 1, known)."""
        a, b = self._mapped(feature), self._mapped(known)
        plane, quadratic, squares, bowl = self.variances
        offset = a - b
        r = self.frequency * np.sqrt((offset * offset).sum(axis=2))[:, None]
        gradient = (weights * (1 + r) * np.exp(-r)) @ offset * self.frequency**2 / -3
        gradient += (weights * (plane + 2 * quadratic * (a @ b.swapaxes(1, 2)))) @ b
        b2 = weights @ (b * b)
        gradient += 2 * a * (squares * a.shape[2] * b2 + bowl * b2.sum(axis=2, keepdims=True))
        gradient *= self.relevance
        size = self.shear.shape[1]
        gradient[:, :, :size] += gradient[:, :, :size] @ self.shear.swapaxes(1, 2)
        return gradient[:, 0]

    def _mapped(self, features: Floats) -> Floats:
        mapped, size = features * self.relevance, self.shear.shape[1]
        mapped[:, :, :size] += features[:, :size] @ self.shear * self.relevance[:, :, :size]
        return mapped
