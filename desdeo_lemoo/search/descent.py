"""A trust region: follow local models downhill inside a box that grows while they are right."""

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.evaluation.evaluator import Evaluating
from desdeo_lemoo.models.barriers import Barriers
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.surrogate import Surrogate


class Descent:
    def __init__(self, search: Search, centre: int, radius: float, precision: float) -> None:
        self.search = search
        self.centre = centre
        self.radius = self.first_radius = radius
        self.precision = precision
        self.stretch = np.ones(search.space.dimension)
        """The box's side on each axis, relative to `radius`: short where the outputs bend most."""
        self.jump = np.inf
        """The height of the lowest jump seen, in units of fitness."""
        self.spent = 0
        self.misses = 0
        self.margin: Floats | float = 0.0
        self.trail = [(0, centre)]
        """Each centre so far, with the evaluations spent until then."""

    @property
    def point(self) -> Floats:
        return self.search.archive.points[self.centre]

    def finished(self, precision: float = 0.0) -> bool:
        """Whether the box has collapsed, or the last stretch gained less than the precision."""
        precision = precision or self.precision
        stretch = 2 * self.search.space.dimension + 8 + 2 * self.search.settings.batch
        if self.radius < min(10 * precision, self.first_radius / 10):
            return True
        earlier = next((row for spent, row in reversed(self.trail) if spent <= self.spent - stretch), None)
        return earlier is not None and self.search.goal.gain(earlier, self.centre) < precision

    def step(self, count: int) -> Evaluating[None]:
        """Evaluate the models' best point, and points that make the models better."""
        search, goal, centre, start = self.search, self.search.goal, self.point, self.centre
        barriers = self._find_barriers()
        model = search.landscape.fit(barriers.clear, centre, self.radius / 32, self.stretch)
        surrogate = Surrogate(goal, model, barriers.planes)
        box = self._box().intersection(barriers.thresholds.trial(search.space.cell))
        target = surrogate.minimise(centre, box, search.rng, self.margin)
        violation, fitness = surrogate.scores(np.array([centre, target]))
        promised = (fitness[0] - fitness[1]) / goal.unit
        length = float(np.abs((target - centre) / self.stretch).max())
        is_new = search.archive.find(search.space.decode(target)) is None
        worthwhile = (
            is_new and (promised > self.precision / 20 or violation[1] < violation[0]) and length > 1e-3 * self.radius
        )

        gaps = self._gaps(barriers)
        probes = max(count - worthwhile, 1 if len(gaps) and (self.misses or not worthwhile) else 0)
        points = self._probes(gaps, probes, surrogate, target, barriers.thresholds.safe)
        rows = yield from search.evaluate(np.vstack([target, points]) if worthwhile else points)
        self.spent += max(len(rows), 1)
        self._reshape(surrogate)
        self.centre = int(goal.order(np.append(start, rows))[0])
        if self.centre != start:
            self.trail.append((self.spent, self.centre))

        if not worthwhile or len(rows) == 0:
            self.radius *= 1 if self.centre != start else 0.2 if len(rows) else 0.1
            return
        gained = goal.gain(start, int(rows[0]))
        clear = search.landscape.clear_of_barriers(start, rows[:1], self.jump)[0]
        if clear:
            # Aim inside the constraints by about the last error, so that the next step is feasible.
            actual = goal.constraints(rows[:1])[0]
            overrated = surrogate.predict(target[None])[1][0] - actual
            self.margin = np.where(actual < 0, 0.5 * np.maximum(overrated, 0), 0.3 * self.margin)
        if gained > 0:
            self.misses = 0
            if gained > 0.5 * promised:
                self.radius = min(max(self.radius * 0.7, 2 * length), 1.0)
            elif gained < 0.1 * promised:
                self.radius *= 0.7
        elif not clear:
            self.radius *= 0.9  # the barrier has moved, which says nothing against the models
        else:
            self.misses += 1
            if len(gaps) == 0 or self.misses > 1:
                self.radius = max(min(0.7 * self.radius, length), 0.4 * self.radius)

    def _find_barriers(self) -> Barriers:
        search, landscape = self.search, self.search.landscape
        if not search.goal.fitness.depends_on_set:
            self.jump = min(self.jump, landscape.fitness_jump(self.centre, search.memory))
        rows = np.append(self.centre, search.memory)
        clear = landscape.clear_of_barriers(self.centre, rows, self.jump)
        return Barriers.learn(search.archive.points, rows, clear, self.radius, with_thresholds=search.settings.rules)

    def _reshape(self, surrogate: Surrogate) -> None:
        """Move slowly toward sides along which the outputs bend alike. A constraint counts when it is near."""
        centre, count = self.point, surrogate.objective_count
        steps = np.diag(self.radius * self.stretch)
        outputs = surrogate.model(np.vstack([centre, centre + steps, centre - steps]))
        up, down = np.split(outputs[1:] - outputs[0], 2)
        change = np.abs(up) + np.abs(down)
        scale = np.concatenate(
            [np.full(count, change[:, :count].max()), change[:, count:].max(axis=0) + np.abs(outputs[0, count:])]
        )
        bend = ((np.abs(up + down) + 0.05 * change) / (scale + 1e-300)).max(axis=1) + 3e-3
        logs = 0.95 * np.log(self.stretch) - 0.13 * np.log(bend / np.exp(np.log(bend).mean()))
        self.stretch = np.exp(np.clip(logs - logs.mean(), -3, 3))

    def _box(self) -> Box:
        cell = self.search.space.cell
        return Box.around(self.point, np.maximum(self.radius * self.stretch, cell))

    def _gaps(self, barriers: Barriers) -> Floats:
        """The directions in which no design near the centre tells the models anything."""
        search = self.search
        known = search.archive.points[barriers.clear]
        offset = (known - self.point) / np.maximum(self.radius * self.stretch, search.space.cell)
        near = offset[np.abs(offset).max(axis=1) <= 4]
        spread, directions = np.linalg.eigh(near.T @ near)
        return directions.T[spread < 0.1]

    def _probes(self, gaps: Floats, count: int, surrogate: Surrogate, target: Floats, safe: Box) -> Floats:
        """For each gap, or else at random, the step that the models like best."""
        search, centre = self.search, self.point
        size = len(centre)
        if count == 0:
            return np.empty((0, size))
        reach = np.maximum(0.5 * self.radius * self.stretch, search.space.cell)
        points = []
        for i in range(count):
            if i < len(gaps):
                direction = search.rng.normal(size=len(gaps)) @ gaps
                steps = np.array([direction, -direction]) / np.abs(direction).max()
                options = np.clip(centre + reach * steps, safe.lower, safe.upper)
                covered = np.abs((options - centre) @ direction)
                options = options[covered >= 0.7 * covered.max()]
            else:
                options = np.clip(
                    (centre + target) / 2 + reach * search.rng.uniform(-1, 1, (8, size)), safe.lower, safe.upper
                )
            points.append(options[surrogate.order(options)[0]])
        return np.array(points)
