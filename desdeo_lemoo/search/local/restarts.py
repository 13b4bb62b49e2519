"""Where the next descent starts, once the last has reached the bottom of its valley."""

import numpy as np
from scipy.spatial.distance import cdist

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.search.state import Search
from desdeo_lemoo.search.surrogate import Surrogate

# All tuned.
IDLE_PER_START, MOST_STARTS_PER_AXIS = 15, 5
"""The longer nothing has been gained, the more starts are tried before one is followed down."""
SPACINGS = (0.03, 0.2)
"""How far apart the valleys lie is unknown, so each restart between them assumes another distance."""
RADIUS_BETWEEN, RADIUS_ANYWHERE = 0.7, 0.3
"""Of the descent that follows: as a share of that distance, and of the cube."""
FLOOR_SPACING = 1 / 8
CANDIDATES, CANDIDATES_PER_START = 200, 10
COARSE_SPACING, REACH, FOLLOWED = 0.15, 0.6, 3
"""A model of designs this far apart is followed this far downhill, from so many of the emptiest places."""


class Restarts:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._attempts = 0

    def propose(self, valleys: Floats) -> tuple[Floats, float]:
        """Designs to evaluate, and the radius for a descent from the best of them."""
        search = self.search
        self._attempts += 1
        count = search.batch(min(1 + search.idle // IDLE_PER_START, MOST_STARTS_PER_AXIS * search.space.dimension))
        worked = search.archive.succeeded(search.best)
        # Models know only what has been seen, so the first attempts, and then every other, look anywhere.
        if worked and self._attempts > 2 and self._attempts % 2 == 1:
            spacing = float(np.exp(search.rng.uniform(*np.log(SPACINGS))))
            return self._between(valleys, count, spacing), RADIUS_BETWEEN * spacing
        return self._anywhere(valleys, count, guided=bool(worked) and self._attempts % 4 != 0), RADIUS_ANYWHERE

    def _between(self, valleys: Floats, count: int, spacing: float) -> Floats:
        """A model of the best design of each place sees the slope of the valleys' floors, and not the ridges."""
        search = self.search
        floors = search.best_of_each_place(spacing)
        box = search.working_box()
        points = search.space.snap(box.sample(max(CANDIDATES, CANDIDATES_PER_START * count), search.rng))
        rows = np.append(floors[search.trusted(floors)], search.best)
        surrogate = Surrogate(search.goal, search.landscape.fit(rows, points.mean(axis=0), FLOOR_SPACING * spacing))
        points = points[surrogate.order(points)]
        points = np.vstack([surrogate.minimise(points[0], box, search.rng), points])
        return points[np.argsort(_remoteness(points, valleys) < spacing / 2, kind="stable")[:count]]

    def _anywhere(self, valleys: Floats, count: int, guided: bool) -> Floats:
        """The emptiest places. If `guided`, first a new valley that a coarse model of everything suggests."""
        search, box = self.search, self.search.working_box()
        points = search.space.snap(box.sample(CANDIDATES_PER_START * (count + 1), search.rng))
        points = points[np.argsort(-_remoteness(points, valleys))]
        if not guided:
            return points[:count]
        rows = np.append(search.trusted_memory(), search.best)
        surrogate = Surrogate(search.goal, search.landscape.fit(rows, points.mean(axis=0), COARSE_SPACING))
        ends = np.array(
            [surrogate.minimise(p, Box.around(p, REACH).intersection(box), search.rng) for p in points[:FOLLOWED]]
        )
        ends = ends[_remoteness(ends, valleys) > RADIUS_ANYWHERE]
        return np.vstack([ends[surrogate.order(ends)[:1]] if len(ends) else ends, points])[:count]


def _remoteness(points: Floats, valleys: Floats) -> Floats:
    return cdist(points, valleys, "chebyshev").min(axis=1, initial=1.0)
