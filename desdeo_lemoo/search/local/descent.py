"""Follow cheap local models downhill, inside a trust region that grows while they are right."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.barriers import Barriers
from desdeo_lemoo.models.thresholds import Thresholds
from desdeo_lemoo.search.local.geometry import geometry_points, unexplored_directions
from desdeo_lemoo.search.local.trust_region import AFTER_GEOMETRY, AFTER_NOTHING, Outcome, next_lengths, next_radius
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.surrogate import Surrogate

CHANCE_IN_GAP = 0.5
"""That a design halfway between a rule's last good and first bad one is good."""

# All tuned.
MODEL_SPACING = 1 / 32
"""The models skip designs that are closer together than this share of the radius."""
LEAST_PROMISE, LEAST_LENGTH = 0.05, 1e-3
"""A step is not worth an evaluation below these shares of the precision and of the radius."""
GEOMETRY_REACH = 0.5
COLLAPSED = 10
"""The region has collapsed when its radius is under this many precisions, and has shrunk this many times."""
MARGIN_OF_ERROR, MARGIN_KEPT = 0.5, 0.3
"""After a violation, steps aim inside by this share of the model's error. After none, this share of that remains."""


class Descent:
    """It moves the ordered variables, and leaves the choices as they are in its first design."""

    def __init__(
        self, search: Search, centre: int, radius: float, precision: float, lengths: Floats | None = None
    ) -> None:
        self.search = search
        self.centre = centre
        self.radius = self.first_radius = radius
        self.precision = precision
        self.lengths = np.ones(search.space.dimension) if lengths is None else lengths
        """The region's side on each axis, relative to `radius`: short where the outputs bend most."""
        self._jump = np.inf
        """The height of the lowest jump seen, as a share of the fitness's range."""
        self._margin: Floats | float = 0.0
        self._spent = 0
        self._misses = 0
        self._is_waiting = False
        self._centres = [(0, centre)]
        """Each centre so far, with the evaluations spent until then."""

    @property
    def point(self) -> Floats:
        return self.search.archive.points[self.centre]

    def finished(self, precision: float = 0.0) -> bool:
        """Whether the region has collapsed, or the latest evaluations together gained less than the precision."""
        precision = precision or self.precision
        if self.radius < min(COLLAPSED * precision, self.first_radius / COLLAPSED):
            return True
        since = self._spent - 2 * self.search.patience
        earlier = next((row for spent, row in reversed(self._centres) if spent <= since), None)
        return earlier is not None and self.search.goal.gain(earlier, self.centre) < precision

    def step(self, count: int) -> Evaluating[None]:
        """Evaluate the models' best point if it promises enough, and geometry points for the rest of `count`.

        While an earlier step waits for its results, this one only adds geometry points.
        """
        search, goal, centre, start = self.search, self.search.goal, self.point, self.centre
        barriers, movable = self._find_barriers(), ~search.space.unordered
        model = search.landscape.fit(barriers.clear, centre, MODEL_SPACING * self.radius, self.lengths)
        surrogate = Surrogate(goal, model, barriers.planes)
        sides = np.maximum(self.radius * self.lengths, search.space.cell)
        target = self._target(surrogate, Box.around(centre, sides * movable), barriers.thresholds)
        length = float(np.abs((target - centre) / self.lengths).max())
        promised = None if self._is_waiting else self._promise(surrogate, target, length)

        known = np.vstack([search.archive.points[barriers.clear], search.evaluator.pending])
        unexplored = unexplored_directions(known, centre, sides, movable)
        needs_geometry = len(unexplored) > 0 and (self._misses > 0 or promised is None)
        count = max(count - (promised is not None), int(needs_geometry))
        reach = np.maximum(GEOMETRY_REACH * self.radius * self.lengths, search.space.cell) * movable
        room = barriers.thresholds.safe
        points = geometry_points(count, unexplored, centre, target, reach, room, surrogate.order, search.rng)

        if self._is_waiting:
            self._move((yield from search.evaluate(points)))
            return
        self._is_waiting = True
        rows = yield from search.evaluate(points if promised is None else np.vstack([target, points]))
        self._is_waiting = False
        self.lengths = next_lengths(self.lengths, self.radius, model, centre, goal.objective_count)
        self._move(rows)
        if promised is None or len(rows) == 0:
            self.radius *= 1 if self.centre != start else AFTER_GEOMETRY if len(rows) else AFTER_NOTHING
            return
        gained = goal.gain(start, int(rows[0]))
        blocked = not search.landscape.clear_of_barriers(start, rows[:1], self._jump)[0]
        if not blocked:
            self._aim_inside(goal.constraints(rows[:1])[0], surrogate.predict(target[None])[1][0])
        excused = len(unexplored) > 0 and self._misses == 0
        self.radius = next_radius(self.radius, Outcome(length, promised, gained, blocked, excused))
        self._misses = 0 if gained > 0 else self._misses + (not blocked)

    def _find_barriers(self) -> Barriers:
        search, landscape = self.search, self.search.landscape
        self._jump = min(self._jump, landscape.fitness_jump(self.centre, search.memory))
        rows = np.append(self.centre, search.memory)
        clear = landscape.clear_of_barriers(self.centre, rows, self._jump)
        return Barriers.learn(search.archive.points, rows, clear, self.radius, with_thresholds=search.settings.rules)

    def _target(self, surrogate: Surrogate, box: Box, thresholds: Thresholds) -> Floats:
        """The models' best point within the rules, or halfway into one rule's gap if that is worth the risk.

        A step into several gaps would not show which rule had blocked it, and a false rule would never be found out.
        """
        search, centre = self.search, self.point
        safe = surrogate.minimise(centre, box.intersection(thresholds.safe), search.rng, self._margin)
        if not (wider := thresholds.bisections(safe, search.space.cell)):
            return safe
        bolder = [surrogate.minimise(safe, box.intersection(each), search.rng, self._margin) for each in wider]
        points, chances = np.array([safe, *bolder]), np.array([1] + [CHANCE_IN_GAP] * len(bolder))
        violation, fitness = surrogate.scores(np.vstack([centre, points]))
        return points[np.lexsort((chances * (fitness[1:] - fitness[0]), violation[1:]))[0]]

    def _promise(self, surrogate: Surrogate, target: Floats, length: float) -> float | None:
        """The gain that the models expect at the target; None if it is not worth an evaluation."""
        search = self.search
        violation, fitness = surrogate.scores(np.array([self.point, target]))
        promised = float(fitness[0] - fitness[1]) / search.goal.unit
        is_new = length > LEAST_LENGTH * self.radius and search.archive.find(search.space.decode(target)) is None
        is_better = promised > LEAST_PROMISE * self.precision or violation[1] < violation[0]
        return promised if is_new and is_better else None

    def _move(self, rows: Rows) -> None:
        self._spent += max(len(rows), 1)
        best = int(self.search.goal.order(np.append(self.centre, rows))[0])
        if best != self.centre:
            self.centre = best
            self._centres.append((self._spent, best))

    def _aim_inside(self, actual: Floats, predicted: Floats) -> None:
        """Keep a margin of about the last error from each constraint, so that the next step is feasible."""
        overrated = np.maximum(predicted - actual, 0)
        self._margin = np.where(actual < 0, MARGIN_OF_ERROR * overrated, MARGIN_KEPT * self._margin)
