"""Points of the unit cube that meet constraints which are cheap to compute, however little room those leave."""

from collections.abc import Callable

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box

Violation = Callable[[Floats], Floats]
"""How much each point breaks the constraints; 0 where it is allowed."""

DRAWS = 2000
MOST_ROUNDS = 25
"""Of that many draws each, before rejection gives way to a random walk."""
MOVES_PER_AXIS = 40
MOST_MOVES = 3000
SHORTEST_MOVE = 1e-3
BISECTIONS = 40


def allowed_sample(violation: Violation, box: Box, count: int, rng: np.random.Generator) -> Floats:
    """Uniform allowed points of the box; none if none is found."""
    found = np.empty((0, len(box.lower)))
    for _ in range(MOST_ROUNDS):
        points = box.sample(max(DRAWS, 2 * count), rng)
        violations = violation(points)
        found = np.vstack([found, points[violations == 0]])
        if len(found) >= count:
            return found[:count]
    if len(found) == 0:
        found = _walked(violation, box, points[np.argsort(violations)[: DRAWS // 10]], rng)
        found = found[violation(found) == 0]
    return _walked(violation, box, found[rng.integers(len(found), size=count)], rng) if len(found) else found


def pulled_inside(violation: Violation, points: Floats, anchors: Floats) -> Floats:
    """Move each point toward its allowed anchor, no further than it takes to be allowed."""
    outside, inside = points, anchors
    for _ in range(BISECTIONS):
        middle = (outside + inside) / 2
        allowed = (violation(middle) == 0)[:, None]
        outside, inside = np.where(allowed, outside, middle), np.where(allowed, middle, inside)
    return inside


def _walked(violation: Violation, box: Box, points: Floats, rng: np.random.Generator) -> Floats:
    """Metropolis moves that never raise the violation. Among allowed points, they tend to a uniform sample."""
    count, size = points.shape
    current = violation(points)
    for _ in range(min(MOVES_PER_AXIS * size, MOST_MOVES)):
        axes = rng.random((count, size)) < 1.5 / max(size, 1)
        moved = points + axes * box.width * SHORTEST_MOVE ** rng.random((count, 1)) * rng.normal(size=(count, size))
        proposed = violation(np.clip(moved, box.lower, box.upper))
        accepted = box.contains(moved) & (proposed <= current)
        points, current = np.where(accepted[:, None], moved, points), np.where(accepted, proposed, current)
    return points
