"""Local models of the objectives and constraints, which are smooth where the fitness is not."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats, Rows, first_of_each
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.models.features import Features

MOST_FOR_QUADRATIC = 110  # tuned
"""Designs; a full quadratic of more variables than these allow costs too much time."""
CELLS_PER_DISTANCE = 64  # tuned

# Each output takes the kernel that predicts it best: (weight of squares, weight of products, ridge).
# They are a cubic spline; near-quadratics, separable or not; and one that smooths noise out.
_KERNELS = ((0.0, 0.0, 1e-11), (1e4, 0.0, 1e-9), (0.0, 1e4, 1e-9), (1e2, 0.0, 1e0))


@dataclass(frozen=True, eq=False)
class ResponseModel:
    """Cubic radial basis functions plus a quadratic, one of each per output."""

    features: Features
    """They put the centre at zero, and the farthest design at a distance of one."""
    knots: Floats
    radial: Floats
    squares: Floats
    products: Floats
    linear: Floats
    constant: Floats
    error: Floats
    """The typical leave-one-out error of each output near the centre."""
    spread: Floats
    """The range of each output over the designs fitted."""

    @classmethod
    def fit(
        cls, space: Space, points: Floats, outputs: Floats, centre: Floats, lengths: Floats | float = 1.0
    ) -> "ResponseModel":
        """`lengths` says how far on each axis counts as the same distance."""
        features = Features(space).around(centre, lengths)
        distance = np.linalg.norm(features(points), axis=1)
        farthest = distance.max() or 1.0
        features = replace(features, unit=farthest * features.unit)
        knots = features(points)
        count, size = knots.shape
        nearest = outputs[distance.argmin()]
        values = np.vstack([outputs - nearest, np.zeros((size + 1, outputs.shape[1]))])

        tail = np.column_stack([np.ones(count), knots])
        system = np.block([[np.zeros((count, count)), tail], [tail.T, -1e-9 * np.eye(size + 1)]])
        cubic, squares, products = cdist(knots, knots) ** 3, knots**2 @ knots.T**2, (knots @ knots.T) ** 2
        closeness = 1 / (distance / farthest + 0.1) ** 2

        weights, mix = np.zeros_like(values), np.zeros((outputs.shape[1], 2))
        error = np.full(outputs.shape[1], np.inf)
        for a, b, ridge in _KERNELS if count > size + 1 else _KERNELS[:1]:
            system[:count, :count] = cubic + a * squares + b * products + ridge * np.eye(count)
            factors, pivots, singular = lapack.dgetrf(system)
            if singular:
                continue
            solution = lapack.dgetrs(factors, pivots, values)[0]
            diagonal = np.abs(lapack.dgetri(factors, pivots)[0].diagonal()[:count, None])
            # Rippa's formula gives every leave-one-out error from one inverse.
            missed = closeness @ np.abs(solution[:count] / (diagonal + 1e-300)) / closeness.sum()
            better = missed < error
            weights[:, better], mix[better], error[better] = solution[:, better], (a, b), missed[better]
        radial = weights[:count]
        return cls(
            features, knots, radial, knots.T**2 @ radial * mix[:, 0], radial * mix[:, 1],
            weights[count + 1 :], weights[count] + nearest, error, np.ptp(outputs, axis=0),
        )  # fmt: skip

    def __call__(self, points: Floats) -> Floats:
        x = self.features(points)
        distance = cdist(x, self.knots)
        return (
            (distance * distance * distance) @ self.radial
            + (x @ self.knots.T) ** 2 @ self.products
            + (x * x) @ self.squares
            + x @ self.linear
            + self.constant
        )

    def gradients(self, points: Floats, outputs: Rows) -> Floats:
        """The gradient of one output at each point."""
        x = self.features(points)
        radial = 3 * cdist(x, self.knots) * self.radial.T[outputs]
        products = 2 * (x @ self.knots.T) * self.products.T[outputs]
        own = radial.sum(axis=1, keepdims=True) + 2 * self.squares.T[outputs]
        return self.features.along_axes(own * x + (products - radial) @ self.knots + self.linear.T[outputs], points)

    def jacobian(self, point: Floats) -> Floats:
        """One row per output."""
        x = self.features(point[None])[0]
        offset = x - self.knots
        radial = 3 * (offset * np.sqrt((offset * offset).sum(axis=1))[:, None]).T @ self.radial
        products = 2 * (self.knots * (self.knots @ x)[:, None]).T @ self.products
        return self.features.along_axes(
            (radial + products + 2 * x[:, None] * self.squares + self.linear).T, point[None]
        )


def neighbourhood_size(dimension: int) -> int:
    """Enough designs for a full quadratic while that is cheap, and always for a separable one."""
    return max(
        min((dimension + 1) * (dimension + 2) // 2 + 2 * dimension, MOST_FOR_QUADRATIC), int(2.5 * dimension) + 6
    )


def neighbours(points: Floats, centre: Floats, spacing: float, count: int) -> Rows:
    """The nearest points, one per cell of a grid: a converged cluster would crowd out all others."""
    offset = points - centre
    distance = np.sqrt(np.einsum("ij,ij->i", offset, offset))
    order = np.argsort(distance, kind="stable")
    # Cells grow with the distance, so that far clusters merge too.
    cell = np.exp2(np.floor(np.log2(np.maximum(spacing, distance[order] / CELLS_PER_DISTANCE))))
    keys = np.rint(offset[order] / cell[:, None]) @ np.sqrt(np.arange(2.0, 2 + len(centre)) + np.pi) + cell * 1e3
    return order[first_of_each(keys)[:count]]
