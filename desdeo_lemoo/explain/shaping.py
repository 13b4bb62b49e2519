"""Find the widest box around a solution in which the models expect few poor designs."""

from dataclasses import dataclass

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.box import Box
from desdeo_lemoo.core.space import Space
from desdeo_lemoo.explain.margins import Margins

SAMPLES = 1500


@dataclass(frozen=True, eq=False)
class ModelError:
    """The models' error on fresh samples from a box of this width. Shaping adds it as noise."""

    deviation: Floats
    width: Floats


class Shaper:
    """Works on extents: how far the box reaches below (row 0) and above (row 1) the solution."""

    def __init__(self, margins: Margins, space: Space, rng: np.random.Generator, error: ModelError | None) -> None:
        self.margins, self.space, self.rng, self.error = margins, space, rng, error
        self.solution = margins.solution
        self.least = np.array([space.cell, space.cell]) / 2
        self.most = np.maximum([self.solution, 1 - self.solution], self.least)

    def shape(self, target: float, start: Box | None, steps: int) -> Box:
        """The box in which a share `target` is poor. Where none exists, the variables to blame are pinned."""
        extents = self._along_axes() if start is None else np.array([self.solution - start.lower, start.upper - self.solution])
        extents = self._limited(extents)
        while True:
            extents = self._balanced(self._scaled(extents, target), target, steps)
            extents = self._scaled(self._whole_cells(extents), target)
            movable = (extents > self.least).any(axis=0)
            if not movable.any() or self._sample(extents)[1].mean() < 3 * target + 0.01:
                return self._box(self._whole_cells(extents))
            influence = self._influence(extents)
            pinned = influence >= 0.5 * influence[movable].max()
            self.most[:, pinned] = self.least[:, pinned]
            extents = self._along_axes()

    def _box(self, extents: Floats) -> Box:
        box = Box(self.solution - extents[0], self.solution + extents[1])
        return Box(np.where(box.lower < 1e-14, 0, box.lower), np.where(box.upper > 1 - 1e-14, 1, box.upper))

    def _limited(self, extents: Floats) -> Floats:
        return np.clip(extents, self.least, self.most)

    def _whole_cells(self, extents: Floats) -> Floats:
        cell = self.space.cell
        cells = np.floor((extents - self.least) / np.where(cell > 0, cell, 1) + 0.2)
        return self._limited(np.where(cell > 0, self.least + cells * cell, extents))

    def _sample(self, extents: Floats, count: int = SAMPLES) -> tuple[Floats, Mask]:
        """Positions in the box, from 0 to 1, and whether each is poor."""
        box, positions = self._box(extents), self.rng.random((count, len(self.solution)))
        points = self.space.snap(box.lower + positions * box.width)
        margins = self.margins(points)
        if self.error is not None:
            # The error vanishes at the solution, and grows with the distance from it.
            reach = np.linalg.norm((points - self.solution) / (self.error.width + 1e-12), axis=1, keepdims=True)
            reach = np.minimum(reach / np.sqrt(len(self.solution) / 6), 1.5)
            margins[:, :-1] += self.error.deviation * reach * self.rng.standard_normal((count, 1))
        # The models reproduce the solution only to rounding, which must not make it poor.
        return positions, (margins < np.minimum(self.margins(self.solution[None]), 0)).any(axis=1)

    def _along_axes(self) -> Floats:
        """How far each variable can go alone."""
        size = len(self.solution)
        steps = np.geomspace(1e-5, 1, 24)
        extents = np.zeros((2, size))
        floor = np.minimum(self.margins(self.solution[None]), 0) - 1e-9 * np.abs(self.margins.model.linear).max()
        for side, j in np.ndindex(2, size):
            points = np.tile(self.solution, (len(steps), 1))
            points[:, j] += (2 * side - 1) * steps * self.most[side, j]
            good = np.cumprod((self.margins(self.space.snap(points)) >= floor).all(axis=1))
            extents[side, j] = (steps * good).max() * self.most[side, j]
        # A variable that is blocked both ways alone may still move with others.
        blocked = extents.sum(axis=0) < 1e-3 * extents.max(initial=0)
        return self._limited(extents + blocked * 1e-3 * extents.max(initial=0))

    def _scaled(self, extents: Floats, target: float) -> Floats:
        """The same shape, made smaller until it meets the target, if any size does."""
        def scaled(factor: float) -> Floats:
            return self._limited(self.least + factor * (extents - self.least))

        low, high = 1.0, 1.0
        while self._sample(scaled(low))[1].mean() > target:
            low, high = low * (0.9 if low > 0.8 else 0.5), low
            if low < 1e-3:
                return scaled(1 / np.sqrt(len(self.solution)))
        for _ in range(3 if low < high else 0):
            middle = (low + high) / 2
            low, high = (middle, high) if self._sample(scaled(middle))[1].mean() <= target else (low, middle)
        return scaled(low)

    def _balanced(self, extents: Floats, target: float, steps: int) -> Floats:
        """Move the faces until each adds as many poor designs per width gained: the widest box has this.

        `price` is the Lagrange multiplier of the share of poor designs. The last steps are averaged.
        """
        price, trail = 1.0, []
        for step in range(steps):
            positions, poor = self._sample(extents)
            share = poor.mean()
            if share > 0.6:
                extents = self._limited(0.6 * extents)
                continue
            nearness = np.array([1 - positions[poor], positions[poor]]) ** 4
            at_faces = 5 * nearness.sum(axis=1) / SAMPLES
            push = np.tanh(1 - price * (at_faces - share) / target)
            price = float(np.clip(price * np.clip((share + 1e-4) / target, 0.5, 2) ** 0.4, 0.05, 20))
            pace = 0.04 + 0.16 * (1 - step / steps) ** 2
            extents = self._limited(extents + pace * push * extents.sum(axis=0))
            trail.append(extents)
        return np.mean(trail[-(steps // 3) :], axis=0) if trail else extents

    def _influence(self, extents: Floats) -> Floats:
        """How much each variable moves the margin that is most often negative."""
        box = self._box(extents)
        positions = self.rng.random((SAMPLES, len(self.solution)))
        margins = self.margins(self.space.snap(box.lower + positions * box.width))
        worst = margins[:, (margins < 0).sum(axis=0).argmax()]
        return np.abs(np.linalg.lstsq(positions - 0.5, worst - worst.mean(), rcond=None)[0])
