"""Steps that Gaussian processes choose: in a trust region around the best design, or at a larger distance."""

from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.gaussian_process import GaussianProcess
from desdeo_lemoo.search.acquisition import SAME, Acquisition
from desdeo_lemoo.search.candidates import box_around
from desdeo_lemoo.search.improvement import ExpectedImprovement, incumbent
from desdeo_lemoo.search.state import WORTHWHILE, Search
from desdeo_lemoo.search.trust_region import GROWTH, POOR_RATIO

# Near steps. All tuned.
FIRST_RADIUS, LEAST_RADIUS, MOST_RADIUS, SHRINKAGE = 0.4, 0.02, 0.5, 0.75
NEAR_DESIGNS, NEAR_DESIGNS_PER_AXIS = 20, 12
MOST_MISSES, FEW_MISSES = 8, 2
"""Near steps stall after so many misses in a row; after few if they expect nothing, or have met a barrier."""
NOTHING = 2e-5
MISSES_BEFORE_JUMPS = 4
"""While the designs are far apart, a steep slope looks like a jump."""

# Far steps. All tuned.
WHOLE_SPACE_SHARE = 0.4
FAR_RADII = (0.04, 0.5)
"""How far apart the valleys lie is unknown, so each of the other far steps assumes another distance."""
SPACING, APART, LEAST_GAIN = 0.06, 0.03, 0.003
"""As shares of the radius: the distance between the designs fitted, that of a new design from all others, and the
gain below which a design is of no interest."""
MOST_FITTED = 120

NOISY_RADIUS = 0.3


class BayesianSearch:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.radius = FIRST_RADIUS
        self.expected_near = self.expected_far = np.inf
        """The gain that the latest step of each kind expected."""
        self.unexplained = 0.0
        """The largest noise that the latest near model found in an objective, as a share of its range."""
        self._misses = 0
        self._blocked = False

    @property
    def stalled(self) -> bool:
        """Whether near steps have stopped paying."""
        hopeless = self._blocked or self.expected_near < NOTHING
        return self._misses >= (FEW_MISSES if hopeless else MOST_MISSES)

    def resume(self, radius: float) -> None:
        """Take up near steps again, as a better place has been found."""
        self._misses, self._blocked, self.radius = 0, False, max(self.radius, radius)

    def step_near(self, count: int) -> Evaluating[None]:
        search, goal, space = self.search, self.search.goal, self.search.space
        best, centre = search.best, search.archive.points[search.best]
        size = min(NEAR_DESIGNS + NEAR_DESIGNS_PER_AXIS * space.dimension, MOST_FITTED)
        rows = search.landscape.nearest(search.trusted_memory(), centre, size)
        process = search.landscape.gaussian_process(rows, "near")
        points, self.expected_near = self._choose(process, self.radius, count)
        self.unexplained = float(process.noise[: goal.objective_count].max())
        rows = yield from search.evaluate(points)

        gain = goal.gain(best, search.best)
        if gain > 0 and (gain > POOR_RATIO * self.expected_near or not search.is_feasible(best)):
            length = np.abs(search.archive.points[search.best] - centre)[~space.unordered].max(initial=0)
            self.radius = min(max(self.radius, GROWTH * length), MOST_RADIUS)
        if gain > WORTHWHILE:
            self._misses = 0
        else:
            self._misses += 1
            self.radius = max(SHRINKAGE * self.radius, LEAST_RADIUS)
        self._blocked = not search.trusted(rows).all() or (
            self._misses >= MISSES_BEFORE_JUMPS and search.landscape.fitness_jump(search.best, search.memory) < np.inf
        )

    def step_far(self, count: int) -> Evaluating[None]:
        """The model sees only designs that are well apart: a crowd in one valley would make it sure of all the rest."""
        search, rng, best = self.search, self.search.rng, self.search.best
        radius = 1.0 if rng.random() < WHOLE_SPACE_SHARE else float(np.exp(rng.uniform(*np.log(FAR_RADII))))
        rows = search.best_of_each_place(SPACING * radius)
        rows = rows[search.trusted(rows)]
        if radius < 1:
            rows = search.landscape.nearest(rows, search.archive.points[best], MOST_FITTED)
        process = search.landscape.gaussian_process(rows[:MOST_FITTED], "far")
        points, self.expected_far = self._choose(process, radius, count, far=True)
        yield from search.evaluate(points)
        if search.goal.gain(best, search.best) > WORTHWHILE:
            self.resume(radius / 4)

    def step_noisy(self, count: int) -> Evaluating[None]:
        """One model of all designs, whose means say which is best."""
        search = self.search
        radius = 1.0 if search.rng.random() < WHOLE_SPACE_SHARE else NOISY_RADIUS
        points, self.expected_far = self._choose(search.landscape.gaussian_process(), radius, count)
        yield from search.evaluate(points)

    def _choose(self, process: GaussianProcess, radius: float, count: int, far: bool = False) -> tuple[Floats, float]:
        search, goal = self.search, self.search.goal
        row, level = incumbent(goal, process, search.memory if search.archive.noisy else search.population)
        centre = search.archive.points[row]
        improvement = ExpectedImprovement.over(
            level - far * LEAST_GAIN * radius * goal.unit, goal, process, search.rng, far
        )
        box = box_around(search.space, centre, radius).intersection(search.working_box())
        chance = partial(search.landscape.chance_to_work, rows=search.memory, keep=search.best)
        taken = search.archive.points[search.memory[:0] if search.archive.noisy else search.memory]
        acquisition = Acquisition(box, centre, chance, APART * radius if far else SAME)
        return acquisition.choose(improvement, count, taken, search.rng)
