"""What lies beyond each side of a box, by the models: what goes wrong there, or that nothing does."""

from functools import partial
from itertools import takewhile

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.regions.margins import Margins

REACH = 0.1
"""Of the variable's range. A side is stopped by what goes wrong within this, and is idle if nothing does."""
STEPS = np.geomspace(REACH / 100, REACH, 7)
SAMPLES = 64
# The rest are tuned.
RISE = 0.04
"""A cause makes this much more of the designs poor than it does inside the box."""
SURE = 1.0
"""It does so by this many of the models' standard deviations."""
HOPE = 2.0
"""A side may be idle if it would be with the models off by this many standard deviations."""
SAFETY = 1.25
"""An idle variable could have this many times its predicted effect, and still make no design poor."""
SCATTERED = 0.15
"""If more of the nearest designs fail at random, failures say nothing of any one side."""
FAILURES = "failed evaluations"


def stops(box: Box, margins: Margins) -> list[list[str]]:
    """For the lower and the upper sides, the name of the margin that first fails beyond each; empty if none is sure."""
    around, cell, inside = margins.around, margins.space.cell, _samples(box, margins)
    poor_inside = (margins.predicted(inside) < 0).mean(axis=0)
    blocked_inside = around.barriers.stop(inside).mean()
    has_barriers = around.barriers.scattered(around.archive.points) <= SCATTERED

    def stop(axis: int, face: float, sign: int) -> str:
        if margins.space.unordered[axis] or not 0 < face < 1:
            return ""
        for step in np.unique(np.maximum(STEPS, cell[axis] / 2)):
            beyond = margins.on_grid(_moved(inside, axis, face + sign * step))
            rises = (margins.predicted(beyond, SURE) < 0).mean(axis=0) - poor_inside
            if has_barriers and around.barriers.stop(beyond).mean() - blocked_inside >= RISE:
                jumping = around.barrier_cause(beyond.mean(axis=0), axis)
                if jumping is None:
                    return FAILURES
                # A steep slope can pass for a jump. The models see both, and leave out only flat penalties.
                if rises[jumping] > 0 or around.landscape.penalty_level < np.inf:
                    return margins.names[jumping]
            rises[margins.barrier_columns] = 0
            if rises.max() >= RISE:
                return margins.names[rises.argmax()]
        return ""

    return [[stop(*side, sign) for side in enumerate(ends)] for sign, ends in ((-1, box.lower), (1, box.upper))]


def with_idle_sides(box: Box, margins: Margins, room: Box, hopeful: bool = False) -> Box:
    """The box with each idle side moved out, within `room`, to the last place that is sure to be no worse.

    If `hopeful`, it is the last that may be. A local model cannot do this, as it knows nothing many widths away.
    """
    space, ends = margins.space, np.array([box.lower, box.upper])
    for side, axis in np.argwhere(np.tile(~space.unordered, (2, 1))):
        sign, last, half = 2 * side - 1, (room.lower, room.upper)[side][axis], space.cell[axis] / 2
        if not is_far(Box(*ends), room)[side, axis]:
            continue
        inside, count = _samples(Box(*ends), margins), int(np.ceil(3 * abs(last - ends[side, axis]) / REACH))
        places = np.linspace(ends[side, axis], last - sign * half, count + 1)[1:]
        slices = (margins.on_grid(_moved(inside, axis, place)) for place in places)
        possible = list(takewhile(partial(_is_no_worse, margins, inside, HOPE), slices))
        for beyond in reversed(possible):
            if hopeful or _is_no_worse(margins, inside, -SURE, beyond):
                wider = ends.copy()
                wider[side, axis] = beyond[0, axis] + sign * half
                ends = wider if is_far(Box(*ends), Box(*wider))[side, axis] else ends
                break
    return Box(*ends).clipped()


def is_far(box: Box, wider: Box) -> Mask:
    """A row for the lower sides and one for the upper: whether `wider` adds much, or the last of a wide range."""
    added = np.array([box.lower - wider.lower, wider.upper - box.upper])
    is_rest = np.array([wider.lower < 1e-9, wider.upper > 1 - 1e-9]) & (box.width >= REACH)
    return added > np.where(is_rest, 1e-9, REACH)


def _is_no_worse(margins: Margins, inside: Floats, deviations: float, beyond: Floats) -> bool:
    before = margins.predicted(inside, min(deviations, 0))
    after = before + SAFETY * (margins.predicted(beyond, deviations) - before)
    return bool((after < 0).any(axis=1).sum() <= (before < 0).any(axis=1).sum())


def _samples(box: Box, margins: Margins) -> Floats:
    positions = Box.unit(len(box.lower)).latin_hypercube(SAMPLES, np.random.default_rng(0))
    return margins.on_grid(box.lower + positions * box.width, positions)


def _moved(points: Floats, axis: int, place: float) -> Floats:
    return np.where(np.arange(points.shape[1]) == axis, place, points)
