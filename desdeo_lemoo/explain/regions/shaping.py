"""Find the widest box around a solution in which the models expect few poor designs."""

from functools import lru_cache

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.models.solver import slsqp

SAMPLES = 1200
TAIL = 2.5
"""The mean margin of the worst `TAIL * p` of the designs is about zero when a share p is poor."""
# The rest are tuned.
ROUGH_TARGET = 0.2
"""The solver starts from a box with no more than this share of poor designs."""
LAST_SHRINK = 0.7
"""The solver's box may be scaled down this far to meet the target."""
HOPELESS = 0.05
"""A box that misses the target by this much will not meet it until a variable is pinned."""
PEELING_ROUNDS, MOST_WIDENED = 2, 10
ROUNDING = 1e-7
SLIVER, UNFELT = 1e-5, 1e-4
"""A range narrower than the first, over which no margin changes by the second share of its size, is pinned."""
SLICES, MOST_PEELS = (0.01, 0.03, 0.08, 0.25), 30  # tuned


class Shaper:
    """Works on extents: how far the box reaches below (row 0) and above (row 1) the solution, within `room`."""

    def __init__(self, margins: Margins, room: Box, rng: np.random.Generator) -> None:
        self.margins, self.room, self.solution = margins, room, margins.solution
        self.space = space = margins.space
        self.positions = Box.unit(space.dimension).latin_hypercube(SAMPLES, rng)
        self.least = np.array([space.cell, space.cell]) / 2
        self.most = self._reach(room)

    def shape(self, target: float, start: Box | None, growth: float) -> Box:
        """The box in which a share `target` is poor. Where none exists, the variables to blame are pinned.

        The models are trusted only `growth` widths beyond the box that they were fitted for.
        """
        extents = alone = self._along_axes()
        if start is not None:
            earlier = self._extents(start)
            self.most = self._limited(earlier + np.maximum(growth * self.margins.unit, self.space.cell * (growth > 0)))
            extents = self._limited(np.maximum(earlier, 0.01 * extents))
        while True:
            extents = self._integers_fitted(self._scaled(extents, ROUGH_TARGET, least=0.3 / len(self.solution)), target)
            for _ in range(1 if start else 2):
                extents = self._widest(extents, TAIL * target)
            # A variable that takes all the room it has is not what limits the box.
            whole_range = extents.sum(axis=0) > self.room.width - 1e-6
            extents = self._scaled(extents, 1.2 * target, least=np.where(whole_range, 1, LAST_SHRINK))
            movable = (extents > self.least).any(axis=0)
            if not movable.any() or self._poor_share(extents) < target + HOPELESS:
                extents = self._widened(self._peeled(extents, 1.5 * target), alone, target)
                return self._box(self._without_slivers(extents))
            influence = self._influence(extents)
            pinned = influence >= 0.5 * influence[movable].max()
            self.most[:, pinned] = self.least[:, pinned]
            extents = self._along_axes()

    def resized(self, box: Box, factor: float) -> Box:
        self.most = self._reach(self.margins.around.piece)
        # A variable that is free over its whole range is not what a slightly smaller box guards against.
        factors = np.where((box.width >= 1) & (factor > LAST_SHRINK), 1, factor)
        # A discrete side goes to its nearest cell, or else the slightest shrinking would cost it a whole value.
        extents = self.least + factors * (self._extents(box) - self.least)
        return self._box(self._limited(extents + 0.49 * self.space.cell))

    def _reach(self, room: Box) -> Floats:
        """A choice has no range to widen: the margins know which of its values are open."""
        return np.where(self.space.unordered, self.least, np.maximum(self._extents(room), self.least))

    def _extents(self, box: Box) -> Floats:
        return np.array([self.solution - box.lower, box.upper - self.solution])

    def _box(self, extents: Floats) -> Box:
        lower, upper = self.solution - extents[0], self.solution + extents[1]
        return Box(np.where(lower < 1e-14, 0, lower), np.where(upper > 1 - 1e-14, 1, upper))

    def _limited(self, extents: Floats) -> Floats:
        """Inside the bounds, and a whole number of cells for an integer."""
        extents, cell = np.clip(extents, self.least, self.most), self.space.cell
        cells = np.floor((extents - self.least) / np.where(cell > 0, cell, 1) + 1e-6)
        return np.where(cell > 0, self.least + cells * cell, extents)

    def _times(self, extents: Floats, factor: Floats | float) -> Floats:
        return self._limited(self.least + factor * (extents - self.least))

    def _points(self, extents: Floats) -> Floats:
        return self.margins.on_grid(self.solution - extents[0] + self.positions * extents.sum(axis=0), self.positions)

    def _margins(self, extents: Floats) -> Floats:
        """Those of the samples. One that no variable of the box moves is 0 only to rounding, and is left out."""
        margins = self.margins(self._points(extents))
        still = np.ptp(margins, axis=0) <= ROUNDING * self.margins.sizes
        return np.where(still & (margins[0] > -ROUNDING * self.margins.sizes), np.inf, margins)

    def _poor_share(self, extents: Floats) -> float:
        return float((self._margins(extents) < 0).any(axis=1).mean())

    def _along_axes(self) -> Floats:
        """How far each variable can go alone."""
        steps, extents = np.geomspace(1e-5, 1, 24), np.zeros(self.most.shape)
        for side, j in np.ndindex(extents.shape):
            points = np.tile(self.solution, (len(steps), 1))
            points[:, j] += (2 * side - 1) * steps * self.most[side, j]
            good = (self.margins(self.margins.on_grid(points)) >= -ROUNDING * self.margins.sizes).all(axis=1)
            extents[side, j] = (steps * np.cumprod(good)).max() * self.most[side, j]
        # A variable that is blocked both ways alone may still move with others.
        return self._limited(np.maximum(extents, 0.01 * np.median(extents.sum(axis=0)) + 1e-7))

    def _scaled(self, extents: Floats, target: float, least: Floats | float) -> Floats:
        """The same shape, made smaller until it meets the target; unchanged if `least` times it would not."""
        options = (self._times(extents, factor) for factor in np.geomspace(1, least, 7))
        return next((option for option in options if self._poor_share(option) <= target), extents)

    def _integers_fitted(self, extents: Floats, target: float) -> Floats:
        """Integers have no slope to follow: they get the values that leave room for the real variables."""
        whole = self.space.cell > 0

        def fits(option: Floats) -> bool:
            beside = self._poor_share(np.where(whole, self.least, 0.5 * option))
            return self._poor_share(np.where(whole, option, 0.5 * option)) <= beside + target

        while (extents > self.least)[:, whole].any() and not fits(extents):
            extents = self._times(extents, np.where(whole, 0.8, 1))
        for side, j in np.argwhere(whole & (extents < self.most - 1e-12))[:40]:
            wider = extents.copy()
            wider[side, j] += max(self.space.cell[j], 0.2 * extents[:, j].sum())
            if fits(self._limited(wider)):
                extents = self._limited(wider)
        return extents

    def _widest(self, extents: Floats, tail: float) -> Floats:
        """Maximise the volume while the worst `tail` of the samples has a mean margin of at least zero.

        Unlike the share of poor designs, this mean (the CVaR) has a gradient, and is concave for linear margins.
        """
        free = np.flatnonzero((self.space.cell == 0) & (self.most.sum(axis=0) > 0))
        start = self._margins(extents)
        moving = np.flatnonzero(np.isfinite(start[0]))
        if len(free) == 0:
            return extents
        if len(moving) == 0:
            return np.where(self.space.cell == 0, self.most, extents)
        spread, unit = start[:, moving].std(axis=0) + 1e-300, extents.sum(axis=0)[free] + 1e-12

        def extents_at(v: Floats) -> Floats:
            moved = extents.copy()
            moved[:, free] = v.reshape(2, -1) * unit
            return moved

        @lru_cache(maxsize=1)
        def worst(key: bytes) -> tuple[Floats, Floats, Floats, float]:
            points = self._points(extents_at(np.frombuffer(key)))
            margins = self.margins(points)[:, moving] / spread
            samples = np.argsort(margins.min(axis=1))[: max(int(tail * SAMPLES), 4)]
            return (samples, points[samples], margins[samples].argmin(axis=1), margins[samples].min(axis=1).mean())

        def slope(v: Floats) -> Floats:
            samples, points, columns = worst(v.tobytes())[:3]
            gradients = self.margins.gradients(points, moving[columns]) / spread[columns, None]
            carried = np.array([self.positions[samples] - 1, self.positions[samples]])  # with each face
            return ((carried * gradients).mean(axis=1)[:, free] * unit).ravel()

        def widths(v: Floats) -> Floats:
            return v.reshape(2, -1).sum(axis=0) + 1e-4

        widest = slsqp(
            (lambda v: -np.log(widths(v)).sum(), lambda v: -np.tile(1 / widths(v), 2)),
            (extents[:, free] / unit).ravel(),
            [(0, most) for most in (self.most[:, free] / unit).ravel()],
            [(lambda v: worst(v.tobytes())[3], slope)],
            tolerance=3e-3,
        )
        return self._limited(extents_at(widest))

    def _peeled(self, extents: Floats, target: float) -> Floats:
        """Where constraints meet at the solution, no smaller box of the same shape has fewer poor designs."""
        for _ in range(PEELING_ROUNDS):
            poor = (self._margins(extents) < 0).any(axis=1)
            if poor.mean() <= target + 2 / SAMPLES:
                break
            steps = np.where(self.space.unordered, 0, self._points(extents) - self.solution)
            ends = peeled(np.hstack([-steps, steps]), poor, target).reshape(2, -1)
            extents = self._limited(np.minimum(extents, ends + self.least))
        return extents

    def _widened(self, extents: Floats, alone: Floats, target: float) -> Floats:
        """A side that was shrunk along with the others, for a fault that was not its own, moves out again."""
        goal = np.minimum(alone / len(self.solution), self.most)
        short = np.argwhere((self.space.cell == 0) & (extents < goal / 2))[:MOST_WIDENED]
        allowed = max(target, self._poor_share(extents)) + 1 / SAMPLES if len(short) else 0
        for side, j in short:
            for share in (1, 0.3):
                wider = extents.copy()
                wider[side, j] = max(share * goal[side, j], extents[side, j])
                if self._poor_share(wider) <= allowed:
                    extents = wider
                    break
        return extents

    def _without_slivers(self, extents: Floats) -> Floats:
        """A blocked variable can keep a range too narrow for the models to see that all of it breaks a constraint."""
        below, above = (self.margins(self.solution + np.diag(side)) for side in (-extents[0], extents[1]))
        unfelt = (np.abs(above - below) <= UNFELT * self.margins.sizes).all(axis=1)
        return np.where(unfelt & (extents.sum(axis=0) < SLIVER), self.least, extents)

    def _influence(self, extents: Floats) -> Floats:
        """How much each variable moves the margin that is most often negative."""
        margins = self._margins(extents)
        worst = margins[:, (margins < 0).sum(axis=0).argmax()]
        return np.abs(np.linalg.lstsq(self.positions - 0.5, worst - worst.mean(), rcond=None)[0])


def peeled(reaches: Floats, poor: Mask, poor_share: float) -> Floats:
    """Where each side must end for no more than `poor_share` to be left; infinite if it may stay.

    `reaches` has a column per side, with how far each point lies toward it from the solution, which stays inside.
    Each step takes off the slice in which most points are poor.
    """
    places = np.full(reaches.shape[1], np.inf)
    for _ in range(MOST_PEELS):
        if poor.sum() <= poor_share * len(poor):
            break
        options = np.maximum(np.quantile(reaches, 1 - np.array(SLICES), axis=0, method="lower"), 0)
        beyond = reaches > options[:, None]
        density = (beyond[:, poor].sum(axis=1) - 1) / (beyond.sum(axis=1) + 1)
        best, side = np.unravel_index(density.argmax(), density.shape)
        if density[best, side] <= poor.mean():
            break
        places[side], kept = options[best, side], ~beyond[best, :, side]
        reaches, poor = reaches[kept], poor[kept]
    return places
