"""A Bayesian model of what a person values. Every sample of it respects dominance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.preferences.fitness import Fitness
from desdeo_lemoo.preferences.rankings import Ranked

PARTICLES = 400
STAGES, MOVES = 12, 8
SLIP = 0.02
"""The chance that a comparison is a slip, however clear the difference."""


@dataclass(frozen=True, eq=False)
class Costs(Fitness):
    """Cost functions, one per row of standard-normal `genes`. As a fitness it is their mean.

    Each objective's cost rises along a line, a curve or a soft threshold. They are weighted, and then
    summed, or judged by the worst, or anything between.
    """

    genes: Floats
    scale: Floats

    def each(self, objectives: Floats) -> Floats:
        """One row per function, one column per design."""
        count = objectives.shape[1]
        # The axes are objective, function and design: NumPy is slow along a short last one.
        values = np.ascontiguousarray(objectives.T)[:, None]
        weights = softmax(1.1 * self.genes[:, :count], axis=1).T[:, :, None]
        thresholds = expit(1.3 * self.genes[:, count : 2 * count]).T[:, :, None]
        # Clipping puts prior mass on the plain forms: no threshold, no curve, a pure sum or a pure worst.
        forms = np.clip(self.genes[:, -4:-1] * [0.9, 0.7, 0.9] + [0.1, 0, 0.3], 0, 0.97)
        stepped, curved, by_worst = forms.T[:, :, None]
        inside = np.clip(values, 0, 1)
        smooth = values + curved * (inside * (2 * values - inside - 1))
        step = expit((values - thresholds) / 0.09) - expit(-thresholds / 0.09)
        parts = weights * (smooth + stepped * (step - smooth))
        total = parts.sum(axis=0)
        return (total + by_worst * (count**0.5 * parts.max(axis=0) - total)) / self.scale[:, None]

    def __call__(self, objectives: Floats) -> Floats:
        chunks = np.array_split(objectives, len(objectives) // 500 + 1)
        return np.concatenate([self.each(chunk).mean(axis=0) for chunk in chunks])

    def chosen(self, rows: Rows) -> "Costs":
        return Costs(self.genes[rows], self.scale[rows])


class ValueModel:
    """The posterior over cost functions, sampled by sequential Monte Carlo. Ties and contradictions are noise."""

    def __init__(self, ranked: Ranked, front: Floats, rng: np.random.Generator) -> None:
        """`front` is a sample of the designs on offer: each function is scaled by its spread over them."""
        self._front = np.clip(front[rng.permutation(len(front))[:24]], -0.5, 1.5)
        self._shown = np.vstack([front[:0], *(objectives for objectives, _ in ranked)])
        starts = np.cumsum([0, *(len(levels) for _, levels in ranked)])
        pairs = [
            (start + i, start + j, 1.0 if levels[i] < levels[j] else 0.25)
            for start, (_, levels) in zip(starts, ranked, strict=False)
            for i, j in np.argwhere(levels[:, None] <= levels)
            if i != j
        ]
        self._pairs = np.array(pairs).reshape(-1, 3)
        genes = rng.standard_normal((PARTICLES, 2 * front.shape[1] + 4))
        self.costs = self._scaled(self._conditioned(genes, rng) if pairs else genes)

    def scores(self, objectives: Floats) -> Floats:
        return -self.costs(objectives)

    def wins(self, objectives: Floats) -> Floats:
        scores = self.scores(objectives)
        return (1 + np.sign(scores[:, None] - scores)) / 2

    def _scaled(self, genes: Floats) -> Costs:
        return Costs(genes, Costs(genes, np.ones(len(genes))).each(self._front).std(axis=1) + 0.02)

    def _log_likelihood(self, genes: Floats) -> Floats:
        costs, noise = self._scaled(genes).each(self._shown), 0.06 * np.exp(1.2 * genes[:, -1:])
        better, worse = self._pairs[:, :2].astype(int).T
        chance = SLIP + (1 - 2 * SLIP) * expit((costs[:, worse] - costs[:, better]) / noise)
        return np.log(chance) @ self._pairs[:, 2]

    def _conditioned(self, genes: Floats, rng: np.random.Generator) -> Floats:
        """Bring the answers in gradually, moving the particles by steps that keep the prior (pCN)."""
        likelihood, step = self._log_likelihood(genes), 0.5
        powers = np.linspace(0, 1, STAGES + 1) ** 2.5
        for power, rise in zip(powers[1:], np.diff(powers), strict=True):
            kept = rng.choice(PARTICLES, PARTICLES, p=softmax(rise * likelihood))
            genes, likelihood = genes[kept], likelihood[kept]
            for _ in range(MOVES):
                size = step * (rng.random(genes.shape) < 0.5)
                moved = np.sqrt(1 - size**2) * genes + size * rng.standard_normal(genes.shape)
                proposed = self._log_likelihood(moved)
                accepted = np.log(rng.random(PARTICLES)) < power * (proposed - likelihood)
                genes = np.where(accepted[:, None], moved, genes)
                likelihood = np.where(accepted, proposed, likelihood)
                step = min(step * np.exp(accepted.mean() - 0.3), 0.95)
        return genes
