"""The axis-aligned box behind rules, sampling and regions."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Box:
    """Closed on both sides. A side that a rule leaves open is infinite."""

    lower: Floats
    upper: Floats

    @classmethod
    def unit(cls, dimension: int) -> "Box":
        return cls(np.zeros(dimension), np.ones(dimension))

    @classmethod
    def unbounded(cls, dimension: int) -> "Box":
        return cls(np.full(dimension, -np.inf), np.full(dimension, np.inf))

    @classmethod
    def spanning(cls, points: Floats) -> "Box":
        return cls(points.min(axis=0), points.max(axis=0))

    @classmethod
    def around(cls, centre: Floats, radius: Floats | float) -> "Box":
        return cls(centre - radius, centre + radius).clipped()

    @property
    def width(self) -> Floats:
        return self.upper - self.lower

    @property
    def empty(self) -> bool:
        return bool((self.lower > self.upper).any())

    def contains(self, points: Floats) -> Mask:
        return np.all((self.lower <= points) & (points <= self.upper), axis=-1)

    def intersection(self, other: "Box") -> "Box":
        return Box(np.maximum(self.lower, other.lower), np.minimum(self.upper, other.upper))

    def clipped(self) -> "Box":
        """The part inside the unit cube."""
        return Box(np.clip(self.lower, 0, 1), np.clip(self.upper, 0, 1))

    def cut(self, column: int, *, lower: float = -np.inf, upper: float = np.inf) -> "Box":
        """The box with one more condition."""
        box = Box(self.lower.copy(), self.upper.copy())
        box.lower[column] = max(lower, box.lower[column])
        box.upper[column] = min(upper, box.upper[column])
        return box

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.lower + self.width * rng.random((count, len(self.lower)))

    def latin_hypercube(self, count: int, rng: np.random.Generator) -> Floats:
        strata = rng.permuted(np.tile(np.arange(count), (len(self.lower), 1)), axis=1).T
        return self.lower + self.width * (strata + rng.random(strata.shape)) / count
