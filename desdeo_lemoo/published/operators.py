"""Crossover and mutation in the unit cube."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats

Operator = Callable[[Floats, np.random.Generator], Floats]
"""Points to as many new points. A crossover mates rows 0 and 1, 2 and 3, and so on."""


@dataclass(frozen=True)
class SimulatedBinaryCrossover:
    """Deb and Agrawal's SBX, with the distribution of desdeo-emo's `SBX_xover`."""

    probability: float = 1.0
    index: float = 30

    def __call__(self, parents: Floats, rng: np.random.Generator) -> Floats:
        mothers, fathers = parents[0::2], parents[1::2]
        draw = rng.random(mothers.shape)
        spread = np.where(draw <= 0.5, 2 * draw, 0.5 / (1 - draw)) ** (1 / (self.index + 1))
        spread *= rng.choice([-1, 1], spread.shape)
        spread[rng.random(spread.shape) > self.probability] = 1
        middle, offset = (mothers + fathers) / 2, spread * (mothers - fathers) / 2
        return np.stack([middle + offset, middle - offset], axis=1).reshape(parents.shape)


@dataclass(frozen=True)
class PolynomialMutation:
    """Deb's bounded polynomial mutation; by default of one variable per design on average."""

    probability: float | None = None
    index: float = 20

    def __call__(self, points: Floats, rng: np.random.Generator) -> Floats:
        probability = 1 / points.shape[1] if self.probability is None else self.probability
        chosen, down = rng.random(points.shape) < probability, rng.random(points.shape) < 0.5
        room, draw, power = np.where(down, points, 1 - points), rng.random(points.shape), self.index + 1
        step = 1 - (draw + (1 - draw) * (1 - room) ** power) ** (1 / power)
        return points + chosen * np.where(down, -step, step)


@dataclass(frozen=True)
class Variation:
    crossover: Operator
    mutation: Operator

    def __call__(self, parents: Floats, rng: np.random.Generator) -> Floats:
        """One child per parent. SBX leaves the bounds, where mutation is undefined, so both are clipped."""
        pairs = parents[np.arange(len(parents) + len(parents) % 2) % len(parents)]
        children = np.clip(self.crossover(pairs, rng)[: len(parents)], 0, 1)
        return np.clip(self.mutation(children, rng), 0, 1)
