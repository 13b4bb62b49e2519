"""The default Darwinian mode. It needs no model, so it goes on where models mislead."""

from collections.abc import Iterator

import numpy as np

from desdeo_lemoo.core.arrays import NO_ROWS, Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.search.schedules import by_gain
from desdeo_lemoo.search.state import Mode, Search

LEAST_SHARE = 0.25  # tuned

# The gene sweep. All tuned.
FIRST_VALUES, MOST_VALUES = 12, 60
OPTIMISM = 3
"""A dip is tried if it would be the deepest with this many times the drop that its parabola shows."""
LEAST_DROP, AIM_BELOW = 1e-5, 0.1
"""As shares of the range of the sweep's values. Gaps are judged by the chance of getting that far below the best."""

# Differential evolution. The ranges are Storn and Price's and JADE's; the restarts are tuned.
STEP_FACTORS, CROSSOVER_RATES, ELITE_SHARE = (0.4, 0.9), (0.2, 0.9, 0.9), 0.2
LEAST_MEMBERS = 4
FIRST_SPACING = 0.1
MOST_IDLE, CONVERGED = 15, 1e-4
ACTIVE_WINS, ACTIVE_GAIN = 0.1, 1e-5
"""A generation is idle unless this share of the children win, or its best gains this much."""
GROWTH, MOST_GROWTH = 1.5, 20


class DarwinianMode:
    """Mutation of one gene at a time, and differential evolution of all; whichever pays gets more."""

    name = "darwinian"

    def __init__(self, search: Search) -> None:
        self._evolution = DifferentialEvolution(search)
        self._breeders: Iterator[Mode] = by_gain(search, GeneSweep(search), self._evolution, LEAST_SHARE)
        self._is_sweeping = False

    def step(self) -> Evaluating[None]:
        """A sweep needs its last results to go on, while generations of the evolution may overlap."""
        if self._is_sweeping or (breeder := next(self._breeders)) is self._evolution:
            yield from self._evolution.step()
        else:
            self._is_sweeping = True
            yield from breeder.step()
            self._is_sweeping = False


class GeneSweep:
    """Mutate one gene of the best design over its whole range, and breed where the mutants are good.

    It crosses the ridges and flat steps along a variable that stop any local method.
    """

    name = "darwinian"

    def __init__(self, search: Search) -> None:
        self.search = search
        self.genes: list[int] = []
        self.gene = 0
        self.line = NO_ROWS

    def step(self) -> Evaluating[None]:
        search = self.search
        values = self._next_values() if 0 < len(self.line) < MOST_VALUES else np.empty(0)
        if len(values) == 0 and len(self.line) and search.best not in self.line:
            # The best design has changed meanwhile, so what this sweep found is crossed into it.
            child = search.archive.points[search.best].copy()
            child[self.gene] = search.archive.points[search.goal.order(self.line)[0], self.gene]
            if search.goal.order(self.line)[0] != self.line[0]:
                self.line = NO_ROWS
                yield from search.evaluate(child[None])
                return
        if len(values) == 0:
            self.genes = self.genes or search.rng.permutation(search.space.dimension).tolist()
            self.gene, self.line = self.genes.pop(), np.array([search.best])
            values = Box.unit(1).latin_hypercube(search.whole_batches(FIRST_VALUES), search.rng)[:, 0]
        mutants = np.tile(search.archive.points[self.line[0]], (len(values), 1))
        mutants[:, self.gene] = values
        self.line = np.concatenate([self.line, (yield from search.evaluate(mutants))])

    def _next_values(self) -> Floats:
        """The bottoms of dips that could beat the best, then the gaps where one could hide (Brent-STEP)."""
        search = self.search
        x, first = np.unique(search.archive.points[self.line, self.gene], return_index=True)
        y = self._heights(self.line[first])
        middle = np.arange(1, len(x) - 1)
        dips = middle[(y[middle] <= y[middle - 1]) & (y[middle] <= y[middle + 1])]
        turns = np.diff(np.sign(np.diff(y)[np.diff(y) != 0]))
        if len(x) < 3 or np.ptp(y) == 0 or ((turns < 0).sum() == 0 and len(self.line) > FIRST_VALUES + 2):
            return np.empty(0)  # a single valley: nothing hides here

        left = (y[dips] - y[dips - 1]) / (x[dips] - x[dips - 1])
        right = (y[dips + 1] - y[dips]) / (x[dips + 1] - x[dips])
        bend = np.maximum((right - left) / (x[dips + 1] - x[dips - 1]), 1e-300)
        bottom = (x[dips - 1] + x[dips]) / 2 - left / (2 * bend)
        drop = bend * (bottom - x[dips]) ** 2
        hoped = y[dips] - OPTIMISM * drop
        promising = (hoped < y.min()) & (drop > LEAST_DROP * np.ptp(y))

        edges, depth = (np.concatenate([[0], x, [1]]), np.sqrt(np.pad(y, 1, "edge") - y.min() + AIM_BELOW * np.ptp(y)))
        gaps = np.argsort((depth[:-1] + depth[1:]) / (np.diff(edges) + 1e-300))
        values = np.concatenate([bottom[promising][np.argsort(hoped[promising])], (edges[gaps] + edges[gaps + 1]) / 2])
        unseen = np.abs(values[:, None] - x).min(axis=1) > search.space.cell[self.gene] / 2
        return values[unseen][: search.batch(least=2)]

    def _heights(self, rows: Rows) -> Floats:
        violation, fitness = self.search.goal.scores(rows)
        heights = np.where(violation == 0, fitness, np.inf) if (violation == 0).any() else violation
        known = heights[np.isfinite(heights)]
        return np.minimum(heights, known.max() + np.ptp(known) + 1e-12) if len(known) else np.zeros(len(rows))


class DifferentialEvolution:
    """Current-to-pbest/1 on a population of its own, which restarts larger when it has converged or stalled."""

    name = "darwinian"

    def __init__(self, search: Search) -> None:
        self.search = search
        self.size = max(search.settings.population_size, search.settings.batch)
        self.members = NO_ROWS
        self.idle = 0

    def step(self) -> Evaluating[None]:
        search, rng = self.search, self.search.rng
        points = search.archive.points[self.members]
        if len(self.members) < LEAST_MEMBERS or self.idle > MOST_IDLE or np.ptp(points, axis=0).max() < CONVERGED:
            if len(self.members):
                self.size = min(int(GROWTH * self.size), MOST_GROWTH * search.settings.population_size)
            # Only the first population starts from what is known: the later ones are there to find something else.
            known = search.best_of_each_place(FIRST_SPACING)[: self.size // 2] if len(self.members) == 0 else NO_ROWS
            fresh = Box.unit(search.space.dimension).latin_hypercube(self.size - len(known), rng)
            self.members, self.idle = search.goal.order(np.append(known, (yield from search.evaluate(fresh)))), 0
            return
        count, size = points.shape
        elite = points[rng.integers(max(int(ELITE_SHARE * count), 2), size=count)]
        difference = points[rng.permutation(count)] - points[rng.permutation(count)]
        mutants = points + rng.uniform(*STEP_FACTORS, (count, 1)) * (elite - points + difference)
        crossed = rng.random((count, size)) < rng.choice(CROSSOVER_RATES, (count, 1))
        crossed[np.arange(count), rng.integers(size, size=count)] = True
        children = yield from search.evaluate(np.clip(np.where(crossed, mutants, points), 0, 1))

        if len(self.members) != count:  # it has restarted meanwhile
            return
        parents, leader = self.members[: len(children)], int(self.members[0])
        (old_violation, old_fitness), (violation, fitness) = np.split(
            np.array(search.goal.scores(np.append(parents, children))), 2, axis=1
        )
        wins = (violation < old_violation) | ((violation == old_violation) & (fitness <= old_fitness))
        self.members = search.goal.order(np.append(np.where(wins, children, parents), self.members[len(children) :]))
        active = wins.mean() > ACTIVE_WINS or search.goal.gain(leader, int(self.members[0])) > ACTIVE_GAIN
        self.idle = 0 if active else self.idle + 1
