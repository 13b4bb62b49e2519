"""The measures of section 4.2, for each generation."""

from typing import NamedTuple

import numpy as np

from desdeo_lemoo.core.pareto import hypervolume
from desdeo_lemoo.search.state import Search


class Generation(NamedTuple):
    generation: int
    mode: str
    evaluations: int
    """Spent on this answer so far."""
    best_fitness: float | None
    """None while nothing is feasible, like `mean_fitness`."""
    mean_fitness: float | None
    hypervolume: float
    unique_designs: int
    """The number that have been in a population so far."""


class History:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.generations: list[Generation] = []
        self._seen: set[int] = set()

    def record(self, mode: str) -> None:
        search, number = self.search, len(self.generations)
        population, spent = search.population, search.evaluator.finished
        if self.generations and np.array_equal(population, search.past_populations[-1]):
            search.past_populations.append(search.past_populations[-1])
            self.generations.append(Generation(number, mode, spent, *self.generations[-1][3:]))
            return
        search.past_populations.append(population)
        self._seen.update(population.tolist())
        violation, fitness = search.goal.scores(population)
        usable = (violation == 0) & np.isfinite(fitness)
        best, mean = (float(f(fitness[usable])) if usable.any() else None for f in (np.min, np.mean))
        volume = hypervolume(search.goal.objectives(population[usable])) if usable.any() else 0.0
        self.generations.append(Generation(number, mode, spent, best, mean, volume, len(self._seen)))
