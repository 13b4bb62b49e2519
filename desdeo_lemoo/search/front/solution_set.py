"""Spread non-dominated designs over a region of interest.

Short searches find the region's ends. Then, round by round, local models say which new designs would add most to the
hypervolume. Neighbours on a front are mostly neighbours in the variables too, so most candidates lie between and
beyond known designs of the front. Some designs are bred without a model, and more where that pays.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows, distinct, first_of_each
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.models.landscape import Landscape
from desdeo_lemoo.preferences.fitness import HighestPlane
from desdeo_lemoo.preferences.goal import Goal
from desdeo_lemoo.preferences.interest import RegionOfInterest
from desdeo_lemoo.search.front.coverage import Rays, front_of, most_added
from desdeo_lemoo.search.loop import run_search
from desdeo_lemoo.search.parts import SearchParts
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned.
FOR_ENDS = 0.25
"""The share of the budget for the searches toward the region's ends."""
END_SLANT = 0.1
"""The ray to one objective's end moves this little in the others."""
ROUNDS, EMPTY_ROUNDS = 30, 3
MOST_MODELS = 4
"""Local models in a round."""
SOLVED, CANDIDATES = 2, 120
"""For each model: the rays along which it is minimised, and the random designs that it screens."""
NEIGHBOURS = 5
"""For each objective: the designs of the front that candidates are made from."""
RADII = (0.03, 0.4)
"""In the unit cube: the least and the most that a candidate leaves the box of those designs by."""
MOST_FITTED = 2000
BRED, MEMORY = (0.1, 0.8), 0.7
"""The least and the most of a round that is bred, by what each source has gained; and the weight of earlier rounds."""
MIXED, STEPS = 0.3, (0.002, 0.4)
"""A child's share of variables from its second parent, and the least and the most of its step."""


@dataclass(frozen=True, eq=False)
class SetSearch:
    evaluator: Evaluator
    goal: Goal
    interest: Callable[[Floats], RegionOfInterest]
    parts: SearchParts
    rng: np.random.Generator
    should_stop: Callable[[], str | None]

    def run(self) -> Evaluating[None]:
        """Spend the evaluator's budget. The goal's own search must have come first."""
        if self.goal.archive.space.dimension == 0 or len(self.goal.scale.names) == 1 or not len(front_of(self.goal)):
            return
        with_models = self.parts.settings.models and self.parts.settings.learning
        yield from self._search_rays(int(self.evaluator.remaining * (FOR_ENDS if with_models else 1)), with_models)
        batch, empty = self.parts.settings.batch, 0
        size, payoffs = batch * max(self.evaluator.remaining // (ROUNDS * batch), 1), np.array([1e-12, 0.0])
        while with_models and self.evaluator.remaining > 0 and empty < EMPTY_ROUNDS and not self.should_stop():
            spent, share = self.evaluator.spent, np.clip(payoffs[1] / (payoffs.sum() + 1e-300), *BRED)
            count = min(size, self.evaluator.remaining)
            yield from self.evaluator.alongside(self._round(count, int(self.rng.binomial(count, share)), payoffs))
            empty = 0 if self.evaluator.spent > spent else empty + 1

    def _round(self, count: int, bred: int, payoffs: Floats) -> Evaluating[None]:
        """Evaluate `count` designs. The mean volumes that the modelled and the bred ones add go into `payoffs`."""
        goal = self.goal
        if len(rows := front_of(goal)) == 0:  # repeats have shown that its designs are not feasible after all
            return
        front = goal.objectives(rows)
        rays = Rays.through(self.interest(front), front, self.rng)
        volumes = rays.volumes(front)
        covered, leaders = volumes.max(axis=0), volumes.argmax(axis=0)
        modelled = self._modelled(rows, rays, covered, leaders, count - bred)
        children = self._bred(goal.archive.points[rows[leaders]], count - len(modelled))
        new = yield from self.evaluator.evaluate(np.vstack([modelled, children]))
        gains, feasible = np.zeros(len(new)), goal.scores(new)[0] == 0
        gains[feasible] = np.maximum(rays.volumes(goal.objectives(new[feasible])) - covered, 0).mean(axis=1)
        payoffs[:] = MEMORY * payoffs + [part.sum() / max(len(part), 1) for part in np.split(gains, [len(modelled)])]

    def _bred(self, parents: Floats, count: int) -> Floats:
        """Children that mix two parents' variables, and step in one. They need no model, so ripples do not mislead."""
        rng, space, size = self.rng, self.goal.archive.space, 3 * count
        first, second = parents[rng.integers(len(parents), size=(2, size))]
        children = np.where(rng.random(first.shape) < MIXED, second, first)
        axes = rng.integers(space.dimension, size=size)
        steps = np.maximum(STEPS[0] * (STEPS[1] / STEPS[0]) ** rng.random(size), space.cell[axes])
        children[np.arange(size), axes] += steps * rng.choice([-1, 1], size)
        children = space.snap(np.clip(children, 0, 1)) if size else children
        return children[self._are_new(children)][:count] if size else children

    def _along(self, origin: Floats, direction: Floats) -> Goal:
        return replace(self.goal, fitness=HighestPlane.achievement(origin, direction))

    def _search_rays(self, budget: int, only_ends: bool) -> Evaluating[None]:
        front, evaluator = self.goal.objectives(front_of(self.goal)), self.evaluator.share(budget)
        region, size = self.interest(front), front.shape[1]
        patience = self.goal.archive.space.dimension + 4 + self.parts.settings.batch
        rays = [(corner, end) for end in np.eye(size) + END_SLANT for corner in region.corners]
        if not only_ends:
            others = Rays.through(region, front, self.rng, self.parts.settings.population_size)
            rays += zip(others.origins, others.directions, strict=True)
        rays = rays[: budget // patience]
        for i, ray in enumerate(rays):
            if self.should_stop():
                return
            share, brief = (
                evaluator.share(evaluator.remaining // (len(rays) - i)),
                self.parts.changed(stall=3 * patience),
            )
            yield from run_search(share, self._along(*ray), brief, self.rng, should_stop=self.should_stop)

    def _modelled(self, rows: Rows, rays: Rays, covered: Floats, leaders: Rows, count: int) -> Floats:
        """Up to `count` points that models expect to add most. `leaders` says which of `rows` covers each ray."""
        goal, rng, archive, front = self.goal, self.rng, self.goal.archive, self.goal.objectives(rows)
        landscape = Landscape(goal)
        fitted = distinct(np.concatenate([archive.rows[-MOST_FITTED:], rows]))
        landscape.find_penalties(fitted[first_of_each(np.round(archive.points[fitted], 1))])
        fitted = fitted[landscape.trusted(fitted, keep=rows[0])]

        proposed = []
        for ray in rng.choice(len(covered), MOST_MODELS, replace=False):
            distance = np.linalg.norm(front - front[leaders[ray]], axis=1)
            reach = max(NEIGHBOURS * front.shape[1], len(front) // MOST_MODELS)
            near = np.argsort(distance, kind="stable")[:reach]
            own_rays = np.append(ray, rng.permutation(np.flatnonzero(np.isin(leaders, near))))[:SOLVED]
            goals = [(self._along(rays.origins[i], rays.directions[i]), rows[leaders[i]]) for i in own_rays]
            proposed.append(self._screened(landscape, fitted, rows[near], goals))
        points, objectives = map(np.vstack, zip(*proposed, strict=True))
        return points[most_added(rays.volumes(objectives), covered, count)]

    def _screened(
        self, landscape: Landscape, fitted: Rows, near: Rows, goals: list[tuple[Goal, int]]
    ) -> tuple[Floats, Floats]:
        """New points around `near[0]` that a local model takes for feasible, and its objectives for them."""
        archive, size = self.goal.archive, len(self.goal.scale.names)
        known = archive.points[near]
        radius = float(np.exp(self.rng.uniform(*np.log(RADII))))
        model = landscape.fit(fitted, known[0], max(np.ptp(known, axis=0).max(), radius) / 8)
        margin, extent = model.error[size:] * self.rng.random(), np.maximum(radius, archive.space.cell)
        solved = [
            Surrogate(goal, model).minimise(start, Box(start - extent, start + extent).clipped(), self.rng, margin)
            for goal, start in ((goal, archive.points[row]) for goal, row in goals)
        ]
        points = np.vstack([archive.space.snap(np.array(solved)), self._candidates(np.vstack([known, solved]), radius)])
        predicted = model(points)
        keep = (predicted[:, size:] >= 0).all(axis=1) & self._are_new(points)
        return points[keep], predicted[keep, :size]

    def _candidates(self, known: Floats, radius: float) -> Floats:
        """Points between and a little beyond the known ones. Some also take a step in one variable."""
        rng, space = self.rng, self.goal.archive.space
        first, second, third = known[rng.integers(len(known), size=(3, CANDIDATES))]
        along, across = rng.uniform(-0.3, 0.7, (2, CANDIDATES, 1))
        points = first + along * (second - first) + across * (third - first) * (rng.random((CANDIDATES, 1)) < 0.5)
        stepping, axes = np.arange(CANDIDATES // 4), rng.integers(space.dimension, size=CANDIDATES // 4)
        points[stepping, axes] += np.maximum(radius, 2 * space.cell[axes]) * rng.uniform(-1, 1, len(axes))
        return space.snap(np.clip(rng.permutation(points), 0, 1))

    def _are_new(self, points: Floats) -> Floats:
        archive, pending = self.goal.archive, self.evaluator.ledger.pending_request
        return np.array([archive.find(x) is None and not pending(x) for x in archive.space.designs_near(points)], bool)
