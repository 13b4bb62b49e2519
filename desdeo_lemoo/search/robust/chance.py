"""The best design whose units meet all limits with a given chance, by the models.

Sampling the scatter inside a solver would be slow. So what the scatter does is measured around one design, the nominal
problem is solved with that much added, and the two take turns (Du and Chen 2004).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.scatter import Scatter
from desdeo_lemoo.search.bayesian.candidates import box_around, mutants
from desdeo_lemoo.search.robust.units import UnitModel
from desdeo_lemoo.search.surrogate import Surrogate

DRAWS, FEW_DRAWS, MOST_DRAWS = 512, 16, 8192
MISSES = 15
"""A higher reliability takes more draws, so that about this many of them fail."""
TAIL = 0.03
"""A margin's deviation is taken from this quantile, since only its lower tail matters."""
PRIOR_MISSES = 3
"""So many misses are added to both the sampled and the normal risk, whose ratio corrects the latter."""
SLACK, SLACK_WITHOUT_SCATTER = 0.04, 1.0
"""In standard deviations: by how much a design may fall short of the chance, as the turns never settle exactly."""
MOST_RAISED = 0.3
RADIUS = 0.2  # tuned
STEP, DIFFERENCE_STEP = 2e-3, 1e-6
GENERATIONS, MUTANTS, PARENTS = 4, 200, 8
"""Rounding alone seldom finds the best values of several catalogues."""
TINY = 1e-12


@cache
def quantiles(count: int, columns: int) -> Floats:
    """Always the same, and evenly spread. Each row is followed by its opposite."""
    from scipy.stats import qmc

    if not columns:
        return np.empty((1, 0))
    half = qmc.Sobol(columns, seed=0).random(count // 2)
    return np.stack([half, 1 - half], axis=1).reshape(count, columns)


def draws_for(chance: float) -> int:
    return int(np.clip(2 ** np.ceil(np.log2(MISSES / (1 - chance))), DRAWS, MOST_DRAWS))


@dataclass(eq=False)
class Population:
    """The units of a design. `caution` is the number of times that the models' doubt counts."""

    model: UnitModel
    design: Floats
    caution: float = 1.0
    draws: int = DRAWS
    scatters: Mapping[int, Scatter] | None = None
    """For the same variables as the model's own."""

    def __post_init__(self) -> None:
        model = self.model
        self.point = model.space.encode(self.design)
        self.quantiles = quantiles(self.draws, len(model.scatters))
        self.units = model.space.units(self.design, self.scatters or model.scatters, self.quantiles)
        self.objectives, self.margins = model(self.units)
        self.doubts = np.hypot(self.caution * model.doubts(self.units[:FEW_DRAWS]), model.noise()) + TINY

    @cached_property
    def log_chances(self) -> Floats:
        """That each unit meets each margin. One that is exactly 0 holds."""
        return log_ndtr((self.margins + 10 * TINY) / self.doubts)

    @property
    def share(self) -> float:
        """Of the units, that meet all limits."""
        return float(np.exp(self.log_chances.sum(axis=1)).mean())

    @property
    def fitness(self) -> float:
        return float(self.model.goal.fitness(self.objectives.mean(axis=0, keepdims=True))[0])

    @cached_property
    def deviations(self) -> Floats:
        low, middle = np.quantile(self.margins, [TAIL, 0.5], axis=0)
        return np.hypot((low - middle) / ndtri(TAIL), self.doubts)

    @cached_property
    def middles(self) -> Floats:
        return np.median(self.margins, axis=0) + 10 * TINY

    @cached_property
    def correction(self) -> float:
        """The sampled risk over that of independent, normal margins."""
        normal = -np.expm1(log_ndtr(self.middles / self.deviations).sum())
        return float(((1 - self.share) * self.draws + PRIOR_MISSES) / (normal * self.draws + PRIOR_MISSES))

    def score(self, chance: float) -> tuple[float, float]:
        """By how many standard deviations it falls short of the chance, and its fitness. Lower is better."""
        index = ndtri(self.share) if self.share > TAIL else min(_index(self.middles / self.deviations), ndtri(TAIL))
        return max(ndtri(chance) - index - (SLACK if self.model.scatters else SLACK_WITHOUT_SCATTER), 0), self.fitness


def _index(deviations: Floats) -> Floats:
    """The one distance from a limit that is as risky as all of these, which are along the last axis."""
    return np.minimum(ndtri_exp(log_ndtr(deviations).sum(axis=-1)), deviations.min(axis=-1, initial=1e6))


class _Shifted:
    """A `Model` of the mean objectives and of the room for the chance, which is right at one population's point."""

    error = np.empty(0)

    def __init__(self, around: Population, chance: float) -> None:
        self.model, self.around, point = around.model, around, around.point
        (objectives,), (margins,) = self.model(around.design[None])
        self._means, self._middles = around.objectives.mean(axis=0) - objectives, around.middles - margins
        self._needed = -ndtri(min((1 - chance) / around.correction, 0.5))
        self._varies = np.ptp(around.margins, axis=0) > 0
        self._slopes = np.zeros((len(point), len(objectives)))
        if self.model.scatters:  # scatter costs more at a sharp optimum than beside it
            steps = np.where(point < 0.5, STEP, -STEP) * np.eye(len(point)) * (self.model.space.cell == 0)
            costs = [self._cost(design) for design in self.model.space.relaxed(np.vstack([point, point + steps]))]
            self._slopes = (np.array(costs[1:]) - costs[0]) * steps.sum(axis=1, keepdims=True) / STEP**2

    def _cost(self, design: Floats) -> Floats:
        objectives = self.model(np.vstack([design, self.model.units(design, self.around.quantiles[:FEW_DRAWS])]))[0]
        return objectives[1:].mean(axis=0) - objectives[0]

    def __call__(self, points: Floats) -> Floats:
        around = self.around
        objectives, margins = self.model(self.model.space.relaxed(points))
        means, middles = objectives + self._means + (points - around.point) @ self._slopes, margins + self._middles
        joint = _index((middles / around.deviations)[:, self._varies]) - self._needed
        # In standard deviations, one margin with none would outweigh all else.
        sizes = np.maximum(around.deviations, 1e-6 * np.abs(around.middles))
        return np.column_stack([means, (middles - self._needed * around.deviations) / sizes, joint])

    def jacobian(self, point: Floats) -> Floats:
        steps = np.where(point < 0.5, DIFFERENCE_STEP, -DIFFERENCE_STEP) * np.eye(len(point))
        values = self(np.vstack([point, point + steps]))
        return (values[1:] - values[0]).T / steps.sum(axis=0)


def improved(start: Population, chance: float, turns: int, rng: np.random.Generator) -> Population:
    """The best design that the turns find near the start, or the start itself."""
    model, space, found, aim = start.model, start.model.space, [start], chance
    for turn in range(turns):
        last = found[-1]
        box = box_around(space, last.point, RADIUS / 2**turn)
        if turn > 1:  # what is still lacking by now would be lacking for ever
            aim = float(ndtr(ndtri(aim) + min(last.score(chance)[0], MOST_RAISED)))
        surrogate = Surrogate(model.goal, _Shifted(last, aim))
        points = surrogate.minimise(last.point, box, rng)[None]
        for _ in range(GENERATIONS * bool(space.cell.any())):
            points = np.vstack([points, mutants(space, points, MUTANTS, (1e-3, 0.1), box, rng)])
            points = np.unique(points, axis=0)
            points = points[surrogate.order(points)[:PARENTS]]
        if np.allclose(points[0], last.point, rtol=0, atol=1e-9):
            break
        found.append(Population(model, space.designs_near(points[:1])[0], start.caution, start.draws))
    return min(found, key=lambda population: population.score(chance))
