"""Steps that Gaussian processes choose: near the best design, or far from it."""

from dataclasses import replace
from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.composed import Process
from desdeo_lemoo.search.bayesian.acquisition import SAME, Acquisition
from desdeo_lemoo.search.bayesian.candidates import box_around
from desdeo_lemoo.search.bayesian.improvement import ExpectedImprovement, incumbent
from desdeo_lemoo.search.local.trust_region import GROWTH, POOR_RATIO
from desdeo_lemoo.search.state import WORTHWHILE, Search

# Near steps. All tuned.
FIRST_RADIUS, LEAST_RADIUS, MOST_RADIUS, SHRINKAGE = 0.4, 0.04, 0.5, 0.8
NEAR_DESIGNS, NEAR_DESIGNS_PER_AXIS, MOST_FITTED = 20, 12, 120
MOST_MISSES, FEW_MISSES = 8, 2
"""Near steps stall after so many misses in a row; after few if they have met a barrier."""
NOTHING = 1e-5
"""A step that expects less is not worth an evaluation."""
MISSES_BEFORE_JUMPS = 4
"""While the designs are far apart, a steep slope looks like a jump."""
PARALLEL_BOLDNESS = 3
"""A factor on the models' doubt while several designs run. Without it they crowd one spot, and all teach the same."""

# Far steps. All tuned.
RADII = (1, 0.4, 0.2, 0.08, 0.03)
SPACING, APART, LEAST_GAIN = 0.06, 0.05, 0.003
"""As shares of the radius: the distance between the designs fitted, that of a new design from all others, and the
gain below which a design is of no interest."""
FAR_STARTS = 3
PATIENCE = 70
"""After so many steps in vain at one radius, its share falls with the square of their number."""
NO_HOPE, NO_HOPE_FACTOR = 1e-11, 3
"""A step that expects less than the first is not taken. It uses the patience up, times the second if repeated."""


class NearSteps:
    """The greatest expected improvement in a trust region around the best design, by the designs nearest to it."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.radius = FIRST_RADIUS
        self.unexplained = 0.0
        """The largest noise that the latest model found in an objective, as a share of its range."""
        self.has_converged = False
        """Whether the latest model expected nothing more."""
        self._misses = 0.0
        self._is_blocked = False

    @property
    def stalled(self) -> bool:
        return self._misses >= (FEW_MISSES if self._is_blocked else MOST_MISSES)

    def resume(self, radius: float) -> None:
        """Go on from a better place that has been found."""
        self._misses, self.radius = 0, max(self.radius, radius)

    def step(self, count: int) -> Evaluating[None]:
        search, goal, space = self.search, self.search.goal, self.search.space
        best, centre = search.best, search.archive.points[search.best]
        size = min(NEAR_DESIGNS + NEAR_DESIGNS_PER_AXIS * space.dimension, MOST_FITTED)
        rows = search.landscape.nearest(search.trusted_memory(), centre, size)
        process = search.landscape.gaussian_process(rows, "near")
        self.unexplained = float(process.noise[: goal.objective_count].max())
        points, expected = choose(search, process, self.radius, count)
        self.has_converged = expected < NOTHING and search.is_feasible(best)
        if self.has_converged:
            self._misses = MOST_MISSES
            return
        # Steps that overlap know nothing of each other, so together they count for as much as a batch would.
        weight = (1 + len(search.evaluator.pending) / count) ** -0.5
        rows = yield from search.evaluate(points)

        gain = goal.gain(best, search.best)
        if gain > 0 and (gain > POOR_RATIO * expected or not search.is_feasible(best)):
            length = np.abs(search.archive.points[search.best] - centre)[~space.unordered].max(initial=0)
            self.radius = min(max(self.radius, GROWTH * length), MOST_RADIUS)
        self._misses = 0 if gain > WORTHWHILE else self._misses + weight * max(round(len(rows) ** 0.5), 1)
        if self._misses:
            self.radius = max(SHRINKAGE**weight * self.radius, LEAST_RADIUS)
        self._is_blocked = expected < NOTHING or not search.trusted(rows).all() or self._is_at_a_jump()

    def _is_at_a_jump(self) -> bool:
        search = self.search
        if self._misses < MISSES_BEFORE_JUMPS:
            return False
        return search.landscape.fitness_jump(search.best, search.memory) < np.inf


class FarSteps:
    """Look for a better valley. How far apart the valleys lie is unknown, so each step assumes another distance.

    The model sees only designs that are well apart, since a crowd in one valley would make it sure of all the rest.
    """

    def __init__(self, search: Search) -> None:
        self.search = search
        self.radius = 1.0
        """Of the latest step."""
        self._in_vain = np.zeros(len(RADII))

    @property
    def worth(self) -> float:
        """The share of the generations that these steps deserve; more than 1 until they have long been in vain."""
        return float(np.mean((PATIENCE / (self._in_vain + 1)) ** 2))

    def resume(self) -> None:
        """Take new hope, as a better place has been found."""
        self._in_vain = np.minimum(self._in_vain, PATIENCE) / 2

    def step(self, count: int) -> Evaluating[None]:
        search, best = self.search, self.search.best
        weights = np.minimum(PATIENCE / NO_HOPE_FACTOR / (self._in_vain + 1), 1) ** 2
        turn = search.rng.choice(len(RADII), p=weights / weights.sum())
        self.radius = float(RADII[turn])
        rows = search.best_of_each_place(SPACING * self.radius)
        rows = rows[search.trusted(rows)]
        if self.radius < 1:
            rows = search.landscape.nearest(rows, search.archive.points[best], MOST_FITTED)
        process = search.landscape.gaussian_process(rows[:MOST_FITTED], f"far {turn}")
        points, expected = choose(search, process, self.radius, count, far=True)
        if expected < NO_HOPE and search.is_feasible(best):
            self._in_vain[turn] = max(NO_HOPE_FACTOR * self._in_vain[turn], PATIENCE)
            return
        yield from search.evaluate(points)
        if search.goal.gain(best, search.best) > WORTHWHILE:
            self.resume()
        else:
            self._in_vain[turn] += 1


def choose(
    search: Search,
    process: Process,
    radius: float,
    count: int,
    far: bool = False,
    believed: tuple[int, float] | None = None,
    boldness: float = 1.0,
) -> tuple[Floats, float]:
    """The points, and the gain that the first is expected to bring.

    `believed` is a row and its fitness to beat, in place of the best result. Designs may then be run again.
    """
    goal, archive = search.goal, search.archive
    row, level = believed or incumbent(search.population[:1], *goal.scores(search.population[:1]))
    level -= far * LEAST_GAIN * radius * goal.unit
    box = box_around(search.space, archive.points[row], radius).intersection(search.working_box())
    acquisition = Acquisition(
        box,
        search.space.snap(box.sample(FAR_STARTS, search.rng)) if far else archive.points[[row]],
        partial(search.landscape.chance_to_work, rows=search.memory, keep=search.best),
        max(APART * radius if far else SAME, search.settings.resolution),
    )
    taken = search.memory[~search.trusted(search.memory)] if believed else search.memory
    improvement = ExpectedImprovement.over(level, goal, process, search.rng, rough=far)
    if not far and (count > 1 or len(search.evaluator.pending)):
        boldness = max(boldness, PARALLEL_BOLDNESS)
    improvement = replace(improvement, draws=boldness * improvement.draws)
    if len(pending := search.evaluator.pending):
        improvement = improvement.expecting(pending[-MOST_FITTED:])
    return acquisition.choose(improvement, count, np.vstack([archive.points[taken], pending]), search.rng)
