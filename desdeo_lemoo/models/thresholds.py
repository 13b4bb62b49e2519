"""Rules of the form "designs are bad once this variable is beyond that value".

A plane in n variables takes many bad designs to orient. A rule has one number, which bisection finds.
"""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.models.planes import widest_gap

LOCAL_PRIOR = 0.01
"""Rules that hold only nearby also fit a slanted barrier for a while, so they need more evidence."""
TOUCHING = 1e-9


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The interval in which each threshold lies, for every lower side and then every upper side.

    Lower sides are negated, so that beyond is always greater. A side without a rule is infinite.
    """

    last_good: Floats
    first_bad: Floats

    @classmethod
    def none(cls, dimension: int) -> "Thresholds":
        return cls(*np.full((2, 2 * dimension), np.inf))

    @classmethod
    def learn(cls, good: Floats, bad: Floats, prior: float = 0.1) -> "Thresholds":
        """Cover the bad points with rules that exclude no good one and are likelier than another cause.

        `prior` is the belief that a given side has a threshold, per unit of its length.
        """
        last_good = _sides(good).max(axis=0)
        beyond = _sides(bad)
        beyond = beyond[(beyond > last_good).any(axis=1)]
        # The bad points amid good ones have a cause that no such rule states, and show how common that is.
        amid = len(bad) - len(beyond)
        cover = _Cover(beyond, last_good, prior, surprise=np.log((amid + len(good) + 2) / (amid + 0.2)))
        first_bad = cover.extended(np.full(len(last_good), np.inf))
        # Variables that moved together look alike, so the first choices may be what later rules explain as well.
        for side in np.flatnonzero(first_bad < np.inf):
            without = cover.extended(np.where(np.arange(len(first_bad)) == side, np.inf, first_bad), skip=side)
            first_bad = max(first_bad, without, key=cover.log_odds)
        return cls(np.where(first_bad < np.inf, last_good, np.inf), first_bad)

    def joined(self, other: "Thresholds") -> "Thresholds":
        return Thresholds(np.minimum(self.last_good, other.last_good), np.minimum(self.first_bad, other.first_bad))

    def explain(self, points: Floats) -> Mask:
        return (_sides(points) >= self.first_bad).any(axis=1)

    def past(self, points: Floats, column: int, upper: bool) -> Mask:
        """Which points the rule on one side of one variable explains; those that no other does, if there are any."""
        beyond = _sides(points) >= self.first_bad
        past = beyond[:, column + upper * points.shape[1]]
        alone = past & (beyond.sum(axis=1) == 1)
        return alone if alone.any() else past

    @property
    def safe(self) -> Box:
        return _box(self.last_good)

    def trial(self, cell: Floats) -> Box:
        """A little beyond `safe`: its far corner is good every other time, so that trying it teaches most."""
        return _box(self.last_good + self._steps(1 - 0.5 ** (1 / max(np.count_nonzero(self._gaps), 1)), cell))

    def bisections(self, point: Floats, cell: Floats) -> list[Box]:
        """For each rule that holds the point back, `safe` with that side moved to the middle of its gap."""
        steps = self._steps(0.5, cell) * (_sides(point) >= self.last_good - np.tile(cell, 2) / 2 - TOUCHING)
        return [_box(self.last_good + step) for step in np.diag(steps)[steps > 0]]

    def likely(self, cell: Floats) -> Box:
        """A quarter of the way into each gap, and to the edge of an integer's cell."""
        return _box(self.last_good + (self._gaps + np.tile(cell, 2)) / 4)

    def _steps(self, share: float, cell: Floats) -> Floats:
        """This share of each gap. An integer moves by a whole cell, or not at all if its gap holds no value."""
        gaps, cells = self._gaps, np.tile(cell, 2)
        steps = np.maximum(share * gaps, cells)
        return np.where(steps < gaps - cells / 2, steps, 0)

    @property
    def _gaps(self) -> Floats:
        ruled = self.first_bad < np.inf
        return np.subtract(self.first_bad, self.last_good, out=np.zeros(len(ruled)), where=ruled)


@dataclass(frozen=True, eq=False)
class _Cover:
    """Weighs sets of rules, each given as its `first_bad`, by the bad points that they cover."""

    bad: Floats
    last_good: Floats
    prior: float
    surprise: float
    """Minus the logarithm of the chance that a point is bad for another cause."""

    def log_odds(self, first_bad: Floats) -> float:
        gaps = (first_bad - self.last_good)[first_bad < np.inf]
        return float(np.log(self.prior * gaps).sum() + self.surprise * (self.bad >= first_bad).any(axis=1).sum())

    def extended(self, first_bad: Floats, skip: int | None = None) -> Floats:
        """Add or tighten the rule that raises the odds most, until none does."""
        first_bad = first_bad.copy()
        while len(left := self.bad[(self.bad < first_bad).all(axis=1)]):
            places = np.sort(left, axis=0)[::-1]
            room = np.where(first_bad < np.inf, first_bad - self.last_good, 1 / self.prior)
            chance = (places - self.last_good) / room
            allowed = (chance > 0) & (np.arange(len(first_bad)) != skip)
            gain = np.log(chance, out=np.full(chance.shape, -np.inf), where=allowed)
            gain += self.surprise * np.arange(1, len(left) + 1)[:, None]
            row, side = np.unravel_index(gain.argmax(), gain.shape)
            if gain[row, side] <= 0:
                break
            first_bad[side] = places[row, side]
        return first_bad


def thresholds_around(points: Floats, good: Mask, near: int = 0) -> Thresholds:
    """Rules that hold everywhere, and rules for the other bad points near the first.

    Points come nearest first, and at least `near` of them count as near. With `near`, the rules are for a whole box
    and not for one step, so far bad points bear on them too, unless some of these have another cause.
    """
    size = points.shape[1]
    rules = Thresholds.learn(points[good], points[~good])
    left = ~rules.explain(points)
    inside, outside = _first(points[left], good[left], max(12 * size, near))
    for bad in (points[left & ~good], outside) if near and len(outside) else (outside,):
        if len(bad) >= 3 and (nearby := Thresholds.learn(inside, bad, LOCAL_PRIOR)).explain(bad).all():
            return rules.joined(nearby)

    # If one plane explains what the rules do and more, the barrier is slanted, and they would only hold us back.
    inside, outside = _first(points, good, 8 * size + 8)
    if left.all() or rules.explain(outside).all():
        return rules
    reach = np.abs(outside - points[0]).max()
    slanted = widest_gap((inside - points[0]) / reach, (outside - points[0]) / reach) is not None
    return Thresholds.none(size) if slanted else rules


def _first(points: Floats, good: Mask, count: int) -> tuple[Floats, Floats]:
    points, good = points[:count], good[:count]
    return points[good], points[~good]


def _sides(points: Floats) -> Floats:
    return np.hstack([-points, points])


def _box(ends: Floats) -> Box:
    lower, upper = np.split(ends, 2)
    return Box(-lower, upper).clipped()
