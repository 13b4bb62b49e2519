"""Shape a box around one design, and shape it again as evaluations show how right the models were."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.rounding import rounded_box
from desdeo_lemoo.explain.regions.shaping import Shaper
from desdeo_lemoo.explain.regions.sides import REACH, is_far, with_idle_sides
from desdeo_lemoo.models.neighbourhood import Neighbourhood

# All tuned.
POOR_SHARE = 0.01
"""That of a box which is not shaped for a test."""
LEAST_GAP = 0.01
"""Of the box's width: a barrier is placed closely enough once it is known to within this."""
PLACES_IN_GAP = (0.5, 0.25, 0.75)
FIRST_RADIUS = 0.05
JUST_OUTSIDE = 0.1
CAUTION = 3.5
"""A careful box allows for this many times the models' latest error, which at a kink fades only slowly toward it."""
OPEN_CHOICE = 0.5
"""Another value of a choice joins the box if changing to it alone loses no more than this share of the tolerance."""


def swaps(goodness: Goodness, row: int) -> list[Floats]:
    """The new designs that differ from this one in one choice, and then those one step away in a discrete variable."""
    archive, space = goodness.archive, goodness.archive.space
    point, steps = archive.points[row], []
    for axis in np.argsort(~space.unordered, kind="stable"):
        if cell := space.cell[axis]:
            places = np.arange(cell / 2, 1, cell) if space.unordered[axis] else point[axis] + [-cell, cell]
            steps += [np.where(np.arange(len(point)) == axis, place, point) for place in places if 0 < place < 1]
    designs = space.decode(np.reshape(steps, (-1, len(point))))
    real = space.free[space.cell == 0]
    designs[:, real] = archive.designs[row, real]
    if len(designs):
        designs = space.conditions.at_rest(designs)
        designs = designs[(space.made_allowed(designs) == designs).all(axis=1)]
    return [design for design in designs if archive.find(design) is None]


@dataclass(eq=False)
class BoxFinder:
    goodness: Goodness
    row: int
    """The design that the box must hold."""
    rng: np.random.Generator
    box: Box | None = None
    """The latest shape, in the unit cube."""
    margins: Margins = field(init=False)
    """What that shape was made on."""

    def __post_init__(self) -> None:
        self.archive, self.space = self.goodness.archive, self.goodness.archive.space
        self._error: Floats | None = None

    @property
    def is_fitted(self) -> bool:
        return hasattr(self, "margins")

    def shape(self, poor_share: float, growth: float = 1.0, size: float = 1.0, careful: bool = False) -> CutBox:
        """The widest box in which the models expect `poor_share`, times `size`.

        It reaches at most `growth` widths beyond the last, and if `careful`, no nearer to a barrier than designs have.
        """
        around = self.fit().around
        self.margins.caution = CAUTION * careful
        room = around.explored() if careful else around.room
        seen = room.intersection(self._seen_good())
        # A discrete value that has given no good design is one for a trial, and not for a test.
        held = (self.space.cell > 0) & (growth < 1)
        room = Box(np.where(held, seen.lower, room.lower), np.where(held, seen.upper, room.upper))
        shaper = Shaper(self.margins, room, self.rng)
        self.box = shaper.resized(shaper.shape(poor_share, self.box, growth), size)
        if growth > 0 and self.margins.process is not None:
            self.box = with_idle_sides(self.box, self.margins, seen)
        return self.rounded(self.box)

    def idle_ends(self) -> Floats:
        """Up to two points that are in the box but for its idle sides, where no good design has been yet."""
        margins, half = self.fit(), self.space.cell / 2
        if margins.process is None:
            return np.empty((0, len(half)))
        room = margins.around.room.clipped()
        box = Shaper(margins, room, np.random.default_rng(0)).shape(POOR_SHARE, self.box, growth=1.0)
        wide, seen = with_idle_sides(box, margins, room, hopeful=True), self._seen_good()
        centre = np.where(half > 0, margins.solution, (box.lower + box.upper) / 2)
        is_new = is_far(seen, wide) & (wide.width >= 2 * REACH) & ~self.space.unordered
        ends = np.where(is_new, [wide.lower + half, wide.upper - half], centre)
        ends = np.take_along_axis(ends, np.argsort(-np.abs(ends - centre), axis=0), axis=0)  # the longer steps first
        return ends[(ends != centre).any(axis=1)]

    def _seen_good(self) -> Box:
        rows, half = self.archive.rows, self.space.cell / 2
        seen = Box.spanning(self.archive.points[np.append(rows[self.goodness(rows)], self.row)])
        return Box(seen.lower - half, seen.upper + half)

    def fit(self) -> Margins:
        """Fit the models to all that is known of the latest shape."""
        knew_jumps = self.is_fitted and self.margins.around.jumps
        box = self.box or Box.around(self.archive.points[self.row], np.maximum(FIRST_RADIUS, self.space.cell / 2))
        self.margins = self.margins_over(box, self._error, knew_jumps)
        if self.margins.around.jumps and not knew_jumps:  # the models that shaped the box so far were misled
            self.box = self._error = None
            return self.fit()
        return self.margins

    def margins_over(self, box: Box, error: Floats | None, jumps: bool) -> Margins:
        """Designs with other choices than the open ones say nothing of this box, as long as enough are left."""
        archive, goodness, choices = self.archive, self.goodness, self.open_choices()
        alike = np.all([archive.rows >= 0, *(np.isin(archive.designs[:, j], v) for j, v in choices.items())], axis=0)
        among = archive.rows[alike] if alike.sum() > self.space.dimension + 1 else None
        several = np.isin(self.space.free, [j for j, values in choices.items() if len(values) > 1])
        box = Box(np.where(several, 0, box.lower), np.where(several, 1, box.upper))
        around = Neighbourhood(goodness.landscape, self.row, goodness.fitness.tolerance, box, jumps, among)
        return Margins(around, goodness, choices, error)

    def open_choices(self) -> dict[int, tuple[float, ...]]:
        """The values of each choice that have been seen to do nearly as well as the design's own."""
        design, goodness = self.archive.designs[self.row], self.goodness
        choices = {j: [float(design[j])] for j in self.space.free[self.space.unordered].tolist()}
        changed = self.archive.designs[:, list(choices)] != design[list(choices)]
        others = np.where(self.space.unordered, 0, np.abs(self.archive.points - self.archive.points[self.row]))
        rows = self.archive.rows[(changed.sum(axis=1) == 1) & (others <= FIRST_RADIUS).all(axis=1)]
        rows = rows[goodness(rows) & (goodness.losses(rows) <= OPEN_CHOICE * goodness.tolerance).all(axis=1)]
        for j, values in choices.items():
            values += self.archive.designs[rows, j].tolist()
        return {j: tuple(sorted(set(values))) for j, values in choices.items()}

    def across_thresholds(self) -> Floats:
        """Designs in each gap in which a barrier beside the box must lie: those halfway first, and the widest gap's.

        A small budget has only one round of trials, so the next bisection's designs follow on both sides.
        """
        assert self.box is not None
        thresholds, size, centre = self.margins.around.barriers.thresholds, self.space.dimension, self.margins.solution
        reach, widths, found = np.append(-self.box.lower, self.box.upper), np.tile(self.box.width, 2), []
        sides = np.flatnonzero(np.isfinite(thresholds.first_bad) & (widths > 0))
        for (turn, share), side in product(enumerate(PLACES_IN_GAP), sides):
            good, bad = thresholds.last_good[side], thresholds.first_bad[side]
            if bad - good > LEAST_GAP * widths[side] and reach[side] >= good - LEAST_GAP * widths[side]:
                point = np.where(self.space.cell > 0, centre, (self.box.lower + self.box.upper) / 2)
                point[side % size] = (good + share * (bad - good)) * (1 if side >= size else -1)
                found.append((turn, (good - bad) / widths[side], side, point))
        return self.space.decode(np.reshape([point for *_, point in sorted(found)], (-1, size)))

    def rounded(self, box: Box) -> CutBox:
        return rounded_box(self.space, box, self.archive.designs[self.row], self.margins.choices)

    def learn_from(self, rows: Rows) -> None:
        """Note how wrong the models were on designs that they had not seen."""
        if self.archive.succeeded(rows).any():
            self._error = self.margins.around.error_on(rows[self.archive.succeeded(rows)])

    def move_to(self, row: int, goodness: Goodness) -> None:
        if self.box is not None:
            # A move within the box, or just out of it, says nothing of where a free variable's range ends.
            point, half = self.archive.points[row], self.space.cell / 2
            outside = point - np.clip(point, self.box.lower + half, self.box.upper - half)
            is_near = np.abs(outside) <= JUST_OUTSIDE * self.box.width
            shift = np.where(is_near, outside, point - self.archive.points[self.row])
            self.box = Box(self.box.lower + shift, self.box.upper + shift).clipped()
        self.row, self.goodness = row, goodness
