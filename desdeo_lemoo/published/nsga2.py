"""NSGA-II (Deb et al. 2002), in which a learnt score can take the place of crowding distance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows, distinct
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.pareto import front_ranks
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.failures import nothing_works
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.published.operators import PolynomialMutation, SimulatedBinaryCrossover, Variation

PUBLISHED_VARIATION = Variation(SimulatedBinaryCrossover(0.95, 10), PolynomialMutation(0.01, 50))


def crowding_distances(front: Floats) -> Floats:
    distances = np.zeros(len(front))
    for column in front.T:
        order = np.argsort(column, kind="stable")
        if (span := np.ptp(column)) > 0:
            distances[order] += np.concatenate([[np.inf], column[order[2:]] - column[order[:-2]], [np.inf]]) / span
    return distances


@dataclass(frozen=True, eq=False)
class NSGA2:
    goal: Goal
    size: int
    variation: Variation
    score: Callable[[Floats], Floats] | None

    def order(self, rows: Rows) -> Rows:
        """By violation, then by front, then by score."""
        violation = self.goal.scores(rows)[0]
        fronts, merit, feasible = np.zeros(len(rows)), np.zeros(len(rows)), np.flatnonzero(violation == 0)
        if len(feasible):
            objectives = self.goal.objectives(rows[feasible])
            fronts[feasible] = ranks = front_ranks(objectives)
            if self.score is not None:
                merit[feasible] = self.score(objectives)
            else:
                for rank in np.unique(ranks):
                    merit[feasible[ranks == rank]] = crowding_distances(objectives[ranks == rank])
        return rows[np.lexsort((-merit, fronts, violation))]

    def evolve(
        self,
        evaluator: Evaluator,
        population: Rows,
        generations: int,
        rng: np.random.Generator,
        stop: Callable[[], object],
    ) -> Evaluating[Rows]:
        """The population after that many generations or the whole budget, best first."""
        archive = evaluator.archive
        space, seen = archive.space, len(archive)
        if len(population) < self.size:
            points = Box.unit(space.dimension).latin_hypercube(self.size - len(population), rng)
            requests = evaluator.submit(space.designs_near(points))
            rows = yield from evaluator.wait(
                requests, lambda: evaluator.submit(space.designs_near(space.sample(1, rng)))
            )
            population = distinct(np.append(population, rows))
        if not archive.any_succeeded and evaluator.remaining <= 0:
            raise nothing_works(evaluator.log)
        population = self.order(population)[: self.size]
        for _ in range(generations if space.dimension else 0):
            if evaluator.remaining <= 0 or stop():
                break
            winners = rng.integers(len(population), size=(self.size, 2)).min(axis=1)  # binary tournaments
            children = yield from evaluator.start(
                space.designs_near(self.variation(archive.points[population[winners]], rng))
            )
            rows, seen = np.concatenate([population, children, archive.counted(archive.rows[seen:])]), len(archive)
            population = self.order(distinct(rows))[: self.size]
        yield from evaluator.until_quiet()
        return (
            self.order(distinct(np.append(population, archive.rows[seen:])))[: self.size]
            if seen < len(archive)
            else population
        )
