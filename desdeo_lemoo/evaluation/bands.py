"""Equalities that a function writes as a thin band, `tolerance - abs(h)`, whose ridge no smooth model follows."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Mask
from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.evaluation.archive import Archive
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.evaluation.result_table import EQUALITY_SAMPLE

THIN, SUSPECT, BROKEN = 5e-3, 0.04, 12
"""A constraint looks like a band if so many designs broke it, and its best margin is this share of their shortfalls."""
MOST_CHECKS, GROWTH = 4, 1.4
"""Few designs may not show a band's two sides. One that stays thin is checked again when the archive has so grown."""
CHORDS, CROSSINGS, NEAR, APART = 6, 2, 0.08, 0.2  # tuned
STRAIGHT, NO_WIDTH = 0.02, 1e-14
"""The search does follow a band that is straight to within this share, unless it has no width."""
REMEDY = "Give tolerance - h and tolerance + h as two constraints, or let a Simulation return h."


def thin_bands(archive: Archive, share: float = THIN) -> Mask:
    """Which constraints look like one. Where formulas are applied to the models, a band is no trouble."""
    found = np.zeros(archive.constraints.shape[1], dtype=bool)
    if archive.space.table is None and (archive.formulas is None or archive.formulas.is_plain):
        for i, column in enumerate(archive.constraints.T):
            if len(broken := column[column < 0]) >= BROKEN:
                found[i] = abs(np.nanmax(column)) < -share * np.median(broken[:EQUALITY_SAMPLE])
    return found


class _Fit(NamedTuple):
    """The plane whose distances are most like the margins' depths, to some power."""

    points: Floats
    depths: Floats
    sides: Floats
    power: float
    error: float

    @classmethod
    def of(cls, points: Floats, margins: Floats, power: float) -> "_Fit":
        depths, top = (max(margins.max(), 0) - margins) ** power, points[margins.argmax()]
        terms = np.column_stack([points, np.ones(len(points))])
        heights, inverse = (points - top) @ (points[np.argsort(margins)[:BROKEN]] - top).T, np.linalg.pinv(terms)
        for _ in range(BROKEN):  # from several guesses: the plane for these sides, and the sides of that plane
            heights = terms @ (inverse @ (np.sign(heights) * depths[:, None]))
        errors = np.abs(np.abs(heights) - depths[:, None]).max(axis=0) / depths.max()
        is_fitted = len(points) > 1.5 * terms.shape[1]
        return cls(points, depths, np.sign(heights[:, errors.argmin()]), power, errors.min() if is_fitted else 1.0)


class BandWatch:
    """Refuses a band as soon as a few evaluations show it. A step that begins with a suspect goes on regardless."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.archive = evaluator, evaluator.archive
        self._checks = Counter(dict.fromkeys(np.flatnonzero(thin_bands(self.archive, SUSPECT)).tolist(), MOST_CHECKS))
        self._checked_at = 0

    def __call__(self) -> Evaluating[None]:
        archive = self.archive
        is_thin = thin_bands(archive) & (len(archive) >= GROWTH * self._checked_at)
        for column in np.flatnonzero(thin_bands(archive, SUSPECT)).tolist():
            if self._checks[column] >= (MOST_CHECKS if is_thin[column] else 1):
                continue
            self._checks[column], self._checked_at = self._checks[column] + 1, len(archive)
            if (
                not archive.noisy
                and (yield from self._has_ridge(column))
                and (self._fit(column).error > STRAIGHT or np.nanmax(archive.constraints[:, column]) < NO_WIDTH)
            ):
                raise InputError(
                    f"The margin of {archive.constraint_names[column]} peaks at about 0 along a ridge, "
                    f"like an equality written as tolerance - abs(h). The search cannot follow that. {REMEDY} The "
                    "results so far are kept, and asking again goes on regardless."
                )

    def _fit(self, column: int) -> _Fit:
        archive, rows = self.archive, self.archive.rows[self.archive.succeeded(self.archive.rows)]
        fits = (_Fit.of(archive.points[rows], archive.constraints[rows, column], power) for power in (1, 0.5))
        return min(fits, key=lambda fit: fit.error)

    def _has_ridge(self, column: int) -> Evaluating[bool]:
        """A ridge lies between any two designs on its opposite sides. A small island or a corner does not."""
        found, misses = [self.archive.points[np.nanargmax(self.archive.constraints[:, column])]], 0
        used: set[int] = set()
        for _ in range(CHORDS):
            points, depths, sides, power, error = self._fit(column)  # each chord shows the sides better
            order = [i for i in np.argsort(np.abs(depths - depths.max() / 3)) if depths[i] > depths.max() / 10]
            order.sort(key=used.__contains__)
            ends = [i for side in (-1, 1) for i in [i for i in order if sides[i] == side][:1]]
            if len(ends) < 2 or used >= {*ends} or misses > len(found):
                break
            used |= {*ends}
            top = yield from self._top_between(points[ends], depths[ends], column, power)
            misses += top is None
            if top is not None and (np.linalg.norm(found - top, axis=1) > APART).all():
                found.append(top)
            if error < STRAIGHT or len(found) > CROSSINGS:
                return True
        return False

    def _top_between(self, ends: Floats, depths: Floats, column: int, power: float) -> Evaluating[Floats | None]:
        """The point at which the margin rises to about 0, if its `power` does so as a V would."""
        places = [depths[0] / depths.sum()]
        for place in places:
            rows = yield from self.evaluator.evaluate(ends[:1] + place * (ends[1:] - ends[:1]))
            margin = self.archive.constraints[rows[0], column] if len(rows) else np.nan
            depth = abs(margin) ** power
            if 0 < depth < NEAR * depths.mean():  # one that is exactly 0 wherever it holds is a measure of violation
                return self.archive.points[rows[0]]
            if len(places) == 1 and margin < 0 and depth < depths.mean() / 2:
                places += [place + side * depth / depths.sum() for side in (-1, 1)]
        return None
