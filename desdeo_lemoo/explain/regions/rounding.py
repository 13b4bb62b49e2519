"""Turn a shaped box into the one that is tested and printed: inside the known constraints, and with round ends."""

from dataclasses import replace

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.sampling import pulled_inside
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.regions.cut_box import DRAWS, CutBox
from desdeo_lemoo.explain.wording.numbers import rounded

STEPS = 100
"""An end is rounded inward, by at most one such step of its range's width."""
AT_BOUND = 0.002
"""An end this near to its variable's bound, in widths, is taken to be on it."""
FINER = 10
"""An end that must go outward to hold the design does so in steps this much finer."""
LAST_DIGIT = 1e-8
"""Of a variable's range: how far a value is rounded where there is no room for more."""


def rounded_box(space: Space, box: Box, design: Floats, choices: dict[int, tuple[float, ...]]) -> CutBox:
    """From a box in the unit cube. It holds `design`, and all of it meets the constraints that are known."""
    point = space.encode(design)
    near = AT_BOUND * box.width
    box = Box(np.where(box.lower < near, 0, box.lower), np.where(box.upper > 1 - near, 1, box.upper))
    box = _within_known_constraints(space, box, point)
    result = with_round_ends(space, box, design, choices)
    if space.constraints and not space.allows(extreme_corners(space, result.cube, point)).all():
        return with_round_ends(space, box, design, choices, outward=False)
    return result


def with_round_ends(
    space: Space, box: Box, design: Floats, choices: dict[int, tuple[float, ...]], outward: bool = True
) -> CutBox:
    """An end that would be rounded past the design goes `outward`, or else is the design's own value."""
    ends = space.decode_box(box)
    lower, upper = np.minimum(ends.lower, design), np.maximum(ends.upper, design)
    for j in space.free[box.width == 0]:
        lower[j] = upper[j] = design[j]
        # Its last digits say nothing. Without another real range, the box could be checked design by design.
        has_range = (box.width[space.cell == 0] > 0).any()
        if outward and has_range and not space.discrete[j] and space.least[j] < design[j] < space.upper[j]:
            step = LAST_DIGIT * local_width(space, j, space.lower[j], space.upper[j], design[j])
            lower[j], upper[j] = (rounded(design[j], step, side) for side in (-1, 1))
    for j in space.free[(space.cell == 0) & (box.width > 0)]:
        steps = [local_width(space, j, lower[j], upper[j], end) / STEPS for end in (lower[j], upper[j])]
        for side, step, inward, bound in zip((lower, upper), steps, (1, -1), (space.lower, space.upper), strict=True):
            if side[j] != bound[j]:
                side[j] = rounded(side[j], step, inward)
            if inward * (side[j] - design[j]) > 0:
                side[j] = rounded(design[j], step / FINER, -inward) if outward else design[j]
    for j, indices in choices.items():
        lower[j], upper[j] = min(indices), max(indices)
    lower, upper = space.out_of_gaps(np.array([lower, upper]))
    result = CutBox(space, np.maximum(lower, space.lower), np.minimum(upper, space.upper), choices)
    return (_with_true_stand_ins(result, design) if space.stand_ins else result).tightened()


def _with_true_stand_ins(box: CutBox, design: Floats) -> CutBox:
    """A variable that follows from the others may take far less than the range of its axis."""
    seen = np.vstack([design, box.sample(DRAWS, np.random.default_rng(0))])
    lower, upper = box.lower.copy(), box.upper.copy()
    for j in box.space.stand_ins:
        step = np.ptp(seen[:, j]) / STEPS
        lower[j] = max(lower[j], rounded(seen[:, j].min(), step, -1))
        upper[j] = min(upper[j], rounded(seen[:, j].max(), step, 1))
    return replace(box, lower=lower, upper=upper)


def local_width(space: Space, column: int, lower: float, upper: float, value: float) -> float:
    """A range's width as it is felt at `value`, which on a log scale is in proportion to that value."""
    return value * min(np.log(upper / lower), 1) if space.variables[column].log else upper - lower


def extreme_corners(space: Space, box: Box, point: Floats) -> Floats:
    """For each known inequality, the corner of the box that comes nearest to breaking it, if it is monotonic."""
    inner = _value_box(space, box, point)
    ends = np.array([inner.lower, inner.upper])
    moved = np.where(np.eye(len(point), dtype=bool), ends[:, None], (ends[0] + ends[1]) / 2)
    low, high = (space.margins(side).T for side in moved)
    return np.select([low < high, high < low], [ends[0], ends[1]], point)


def _value_box(space: Space, box: Box, point: Floats) -> Box:
    """The box between the centres of its outermost cells. Choices stay at the point's."""
    lower, upper = np.minimum(box.lower + space.cell / 2, point), np.maximum(box.upper - space.cell / 2, point)
    return Box(np.where(space.unordered, point, lower), np.where(space.unordered, point, upper))


def _within_known_constraints(space: Space, box: Box, point: Floats) -> Box:
    def violation(points: Floats) -> Floats:
        return np.maximum(-space.margins(points), 0).sum(axis=1)

    for column in range(space.margins(point[None]).shape[1]):
        corner = extreme_corners(space, box, point)[column]
        if not space.allows(corner[None])[0]:
            inside = pulled_inside(violation, corner[None], point[None])[0]
            inside = np.where(space.cell > 0, space.encode(space.decode(inside)), inside)
            box = Box(
                np.where(corner < point, inside - space.cell / 2, box.lower),
                np.where(corner > point, inside + space.cell / 2, box.upper),
            )
    return box
