"""How much an evaluation is expected to gain, by the Gaussian processes of the outputs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_ndtr, ndtri

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.composed import ComposedProcess, Process
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.search.surrogate import Surrogate

DRAWS = 32
LUCK = 3.0  # tuned
"""Half of the draws are moved this many standard deviations toward good values, so that rare gains are seen too."""
NO_GAIN = 1e-12
"""Where no draw gains, points are ordered below this by how near they come."""


@dataclass(frozen=True, eq=False)
class ExpectedImprovement:
    """The fitness has kinks that the objectives lack, so it is computed from draws of the modelled objectives.

    The expected gain is multiplied by the chance that the constraints hold. While no design is feasible, that chance
    alone counts.
    """

    goal: Goal
    process: Process
    level: float
    """The fitness to beat; infinite while no design is feasible."""
    draws: Floats
    weights: Floats
    rough: bool = False
    """Whether the model's noise is part of the function, so that a lucky value is a real gain."""

    @classmethod
    def over(
        cls, level: float, goal: Goal, process: Process, rng: np.random.Generator, rough: bool = False
    ) -> "ExpectedImprovement":
        count = goal.objective_count
        draws, shift = ndtri(Box.unit(count).latin_hypercube(DRAWS, rng)), -LUCK / np.sqrt(count)
        draws[DRAWS // 2 :] += shift
        weights = expit((shift * shift / 2 - shift * draws).sum(axis=1))  # importance weights for the mixture
        return cls(goal, process, level, draws, weights / weights.sum(), rough)

    def log(self, points: Floats) -> Floats:
        """The logarithm of each point's expected gain, as a share of the fitness's range."""
        process, count = self.process, self.goal.objective_count
        if isinstance(process, ComposedProcess):
            return self._log_of_formulas(process, points)
        mean, deviation = process.posterior(points)
        deviation = np.hypot(deviation, self.rough * process.warped_noise) + 1e-150
        room = (process.warp(np.zeros(mean.shape[1])) - mean) / deviation
        feasible = log_ndtr(room[:, count:]).sum(axis=1)
        if self.level == np.inf:
            return feasible
        warped = mean.T[:count, None] + deviation.T[:count, None] * self.draws.T[:, :, None]
        objectives = process.warp.of_first(count).inverse(warped.reshape(count, -1).T)[0]
        return feasible + self._log_gain(objectives, self.weights)

    def _log_of_formulas(self, process: ComposedProcess, points: Floats) -> Floats:
        """The outputs are drawn, so that no draw comes nearer to a target than 0."""
        count = self.goal.objective_count
        drawn = process.drawn(points, float(self.draws[: DRAWS // 2].std()), self.rough)
        margins, deviations = drawn[..., count:].mean(axis=0), drawn[..., count:].std(axis=0)
        feasible = log_ndtr((margins + 1e-100) / (deviations + 1e-150)).sum(axis=1)
        if self.level == np.inf:
            return feasible
        return feasible + self._log_gain(drawn[..., :count].reshape(-1, count), np.full(len(drawn), 1 / len(drawn)))

    def _log_gain(self, objectives: Floats, weights: Floats) -> Floats:
        gains = (self.level - self.goal.fitness(objectives).reshape(len(weights), -1)) / self.goal.unit
        nearness = NO_GAIN / (1 + np.minimum(gains.max(axis=0), 0) ** 2 / NO_GAIN)
        return np.log(weights @ np.maximum(gains, 0) + nearness + 1e-300)

    def expecting(self, points: Floats) -> "ExpectedImprovement":
        """As if these points had given what the models predict, so that the next one goes elsewhere."""
        violation, fitness = Surrogate(self.goal, self.process).scores(points)
        level = min(self.level, fitness[violation == 0].min(initial=np.inf))
        return replace(self, process=self.process.expecting(points), level=level)


def incumbent(rows: Rows, violation: Floats, fitness: Floats) -> tuple[int, float]:
    """The best of these designs, and its fitness if it is feasible."""
    best = np.lexsort((fitness, violation))[0]
    return int(rows[best]), float(fitness[best]) if violation[best] == 0 else np.inf
